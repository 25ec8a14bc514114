package mip

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// highsLog follows what HiGHS prints, which is the only place where it gives its dual bound.
type highsLog struct {
	unfinished []byte
	bound      float64
	// complaint is the first error, and last the last line that is not empty.
	complaint, last string
	// timedOut says that the time ran out while HiGHS read the model, which it reports as an error.
	timedOut bool
}

var (
	// A row of the table has the share of the tree explored, and then the bound.
	progressLine = regexp.MustCompile(`^(?:[A-Za-z] +)?\S+ +\S+ +\S+ +[\d.]+% +(\S+) .*s$`)
	reportLine   = regexp.MustCompile(`^Dual bound +(\S+)$`)
)

// longestLine is how much is kept of a line that has not ended.
const longestLine = 1000

// Write reads the lines that are complete.
func (l *highsLog) Write(text []byte) (int, error) {
	l.unfinished = append(l.unfinished, text...)
	for {
		line, rest, complete := bytes.Cut(l.unfinished, []byte("\n"))
		if !complete {
			l.unfinished = line[:min(len(line), longestLine)]
			return len(text), nil
		}
		l.read(strings.TrimSpace(string(line)))
		l.unfinished = rest
	}
}

func (l *highsLog) read(line string) {
	l.last = cmp.Or(line, l.last)
	l.timedOut = l.timedOut || strings.Contains(line, "Parser reached timeout")
	if l.complaint == "" && strings.HasPrefix(line, "ERROR") {
		l.complaint = line
	}
	for _, pattern := range []*regexp.Regexp{progressLine, reportLine} {
		match := pattern.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		if bound, err := strconv.ParseFloat(match[1], 64); err == nil && bound < math.Inf(1) {
			// It is rounded to as few as nine digits, perhaps upwards.
			l.bound = bound - 5e-9*math.Abs(bound)
		}
	}
}

// readOutcome makes sense of a run that has ended. HiGHS exits with 1 when it stops at a limit, so the
// status is taken from its solution file, which it writes only at the end.
func (p *program) readOutcome(folder string, log *highsLog, exit error, killed bool) (outcome, error) {
	said, values := p.readSolutions(filepath.Join(folder, solutionFile))
	result := outcome{values: values, bound: log.bound}
	switch {
	case said == "Optimal" && values != nil:
		result.status, result.bound = optimal, p.objectiveAt(values)
	case said == "Infeasible":
		result = outcome{status: infeasible, bound: math.Inf(1)}
	case said == "Time limit reached", said == "Solution limit reached", killed, log.timedOut:
		if values == nil {
			_, result.values = p.readSolutions(filepath.Join(folder, improvingFile))
		}
	case said == "Optimal":
		return result, fmt.Errorf("HiGHS wrote a solution that is cut off or does not fit its model: is %s full, or the program not HiGHS?", os.TempDir())
	case said != "":
		return result, fmt.Errorf("HiGHS gave up with the status %.200q", strings.TrimSpace(said+" "+log.complaint))
	case exit != nil:
		return result, fmt.Errorf("HiGHS ended with no answer (%w)%s", exit, log.lastWords())
	default:
		return result, fmt.Errorf("HiGHS ended with no answer%s", log.lastWords())
	}
	return result, nil
}

func (l *highsLog) lastWords() string {
	if l.last == "" {
		return ""
	}
	return fmt.Sprintf(", after printing %.200q", cmp.Or(l.complaint, l.last))
}

// readSolutions returns the model status in a file, and its last solution that is whole and true to the program.
// HiGHS may have been killed before it made the file, or while it wrote a line.
func (p *program) readSolutions(path string) (said string, values []float64) {
	file, err := os.Open(path)
	if err != nil {
		return "", nil
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		switch line := lines.Text(); {
		case line == "Model status" && lines.Scan():
			said = lines.Text()
		case line == "# Dual solution values":
			return said, values
		case strings.HasPrefix(line, "# Columns"):
			if columns := readColumns(lines, len(p.variables)); columns != nil && p.admits(columns) {
				values = columns
			}
		}
	}
	return said, values
}

// readColumns returns nil unless the values are followed by the line of the variable that is fixed at 1.
func readColumns(lines *bufio.Scanner, count int) []float64 {
	values := make([]float64, count+1)
	for v := range values {
		if !lines.Scan() {
			return nil
		}
		_, number, _ := strings.Cut(lines.Text(), " ")
		value, err := strconv.ParseFloat(number, 64)
		if err != nil {
			return nil
		}
		values[v] = value
	}
	return values[:count]
}
