// Package swf reads job logs in the Standard Workload Format of the Parallel Workloads Archive.
package swf

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/internal/source"
)

// The fields that matter here, counted from 0, and how many a line has.
const (
	jobNumber  = 0
	runTime    = 3
	allocated  = 4
	requested  = 7
	status     = 10
	fieldCount = 18
)

// The limits of a log.
const (
	maxJobs  = 20_000_000
	maxValue = 1e9
)

var headerField = regexp.MustCompile(`(?m)^; *(Version|Computer|MaxJobs|MaxProcs):`)

// Recognize reports whether the head of a file is meant as a log, however flawed.
func Recognize(head []byte) bool {
	lines, commented := source.NewLines("", head), false
	for line, found := lines.Next(); found; line, found = lines.Next() {
		fields := fieldsOf(line)
		if len(fields) == 0 {
			commented = true
			continue
		}
		// Without comments, only the width tells a log from other lines of numbers.
		return (commented || len(fields) == fieldCount) && !slices.ContainsFunc(fields[:min(len(fields), 2)], notNumber)
	}
	// A table whose first column is empty also has only lines that start with a semicolon.
	return commented && headerField.Match(head)
}

func notNumber(field string) bool {
	_, err := strconv.ParseFloat(field, 64)
	return err != nil
}

func fieldsOf(line string) []string {
	line, _, _ = strings.Cut(line, ";")
	return strings.Fields(line)
}

// job is a line of the log. A part is one burst of a job that was suspended or checkpointed.
type job struct {
	batch.Task
	line int
	part bool
}

// Read returns a task for each job, in the log's order, named by its number. It has the run time and
// the allocated processors, or else the requested ones; what the log does not know is zero.
// Where a job has a line of its own, the lines of its parts are left out, so that no work counts twice.
func Read(name string, data []byte) ([]batch.Task, error) {
	var jobs []job
	lines := source.NewLines(name, data)
	for line, found := lines.Next(); found; line, found = lines.Next() {
		switch fields := fieldsOf(line); {
		case len(fields) == 0:
		case len(fields) != fieldCount:
			lines.Fail("a job has %d fields between spaces, with -1 for those that are unknown, but this line has %d", fieldCount, len(fields))
		case len(jobs) == maxJobs:
			lines.Fail("the log has more jobs than the limit of %d", maxJobs)
		default:
			jobs = append(jobs, jobOf(lines, fields))
		}
	}
	if lines.Err != nil {
		return nil, lines.Err
	}
	if len(jobs) == 0 {
		return nil, source.Errorf(name, 0, "the log has no jobs")
	}
	return tasksOf(jobs), nil
}

func jobOf(lines *source.Lines, fields []string) job {
	number := func(field int, what string, whole bool) float64 {
		value, err := strconv.ParseFloat(fields[field], 64)
		switch {
		case err != nil || !(value == -1 || value >= 0 && value <= maxValue):
			lines.Fail("field %d, %s, must be a number from 0 to %.0f, or -1 if unknown, not %.40q", field+1, what, maxValue, fields[field])
		case whole && value != float64(int(value)):
			lines.Fail("field %d, %s, must be a whole number, not %.40q", field+1, what, fields[field])
		default:
			return max(value, 0)
		}
		return 0
	}
	j := job{line: lines.Number}
	j.Name = strconv.FormatInt(lines.Whole("field 1, the job number,", fields[jobNumber], 1<<62), 10)
	j.Seconds = number(runTime, "the run time", false)
	if j.Cores = int(number(allocated, "the allocated processors", true)); j.Cores == 0 {
		j.Cores = int(number(requested, "the requested processors", true))
	}
	code := number(status, "the status", true)
	j.part = code >= 2 && code <= 4
	return j
}

// tasksOf adds the line to the name of a job whose number has been used.
func tasksOf(jobs []job) []batch.Task {
	summed := map[string]bool{}
	if slices.ContainsFunc(jobs, func(j job) bool { return j.part }) {
		for _, j := range jobs {
			summed[j.Name] = summed[j.Name] || !j.part
		}
	}
	tasks, used := make([]batch.Task, 0, len(jobs)), make(map[string]bool, len(jobs))
	for _, j := range jobs {
		switch {
		case j.part && summed[j.Name]:
			continue
		case used[j.Name]:
			j.Name = fmt.Sprintf("%s (line %d)", j.Name, j.line)
		default:
			used[j.Name] = true
		}
		tasks = append(tasks, j.Task)
	}
	return tasks
}
