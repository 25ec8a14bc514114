package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

const dataVariable = "STOWAGE_DATA"

var errSkipped = errors.New("its benchmark was skipped")

// results is what one run of go test -bench measured, and how.
type results struct {
	command, cpu string
	cores        int
	took         time.Duration
	rows         []row
}

// row is one benchmark, with its metrics by unit.
type row struct {
	name    string
	metrics map[string]float64
}

func (t table) run() (*results, error) {
	args := []string{"test", cmp.Or(t.pkg, "./bench"), "-run", "^$", "-bench", t.bench, "-timeout", "0"}
	if !t.repeat {
		args = append(args, "-benchtime", "1x")
	}
	// Only -v shows that a benchmark was skipped.
	cmd := exec.Command("go", append(args, "-v")...)
	if t.limit != "" {
		cmd.Env = append(os.Environ(), "STOWAGE_TIME="+cmp.Or(os.Getenv("STOWAGE_TIME"), t.limit))
	}
	began := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, output)
	}
	r, err := parse(string(output), runtime.GOMAXPROCS(0))
	if err != nil {
		return nil, err
	}
	r.command, r.took = commandLine(cmd.Environ(), args), time.Since(began)
	return r, nil
}

// commandLine is what repeats a run in a shell, with every setting that changes its figures.
func commandLine(environment, args []string) string {
	words := slices.DeleteFunc(environment, func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return !slices.Contains([]string{"STOWAGE_TIME", "STOWAGE_THREADS", "STOWAGE_SEED"}, name)
	})
	words = append(words, "go")
	for _, arg := range args {
		if strings.ContainsAny(arg, "^$|[") {
			arg = "'" + arg + "'"
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

var (
	skipLine   = regexp.MustCompile(`(?m)^(?:\s+\S+\.go:\d+: (.*)\n)?\s*--- SKIP`)
	resultLine = regexp.MustCompile(`(?m)^Benchmark(\S+)[ \t]+\d+\t(.*)$`)
	cpuLine    = regexp.MustCompile(`(?m)^cpu: (.*\S)`)
)

func parse(output string, cores int) (*results, error) {
	if skip := skipLine.FindStringSubmatch(output); skip != nil {
		return nil, fmt.Errorf("%w: %s", errSkipped, skip[1])
	}
	r := &results{cpu: "an unknown processor", cores: cores}
	if cpu := cpuLine.FindStringSubmatch(output); cpu != nil {
		r.cpu = cpu[1]
	}
	for _, line := range resultLine.FindAllStringSubmatch(output, -1) {
		measured := row{name: strings.TrimSuffix(line[1], fmt.Sprint("-", cores)), metrics: map[string]float64{}}
		for metric := range strings.SplitSeq(line[2], "\t") {
			number, unit, _ := strings.Cut(strings.TrimSpace(metric), " ")
			value, err := strconv.ParseFloat(number, 64)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", measured.name, err)
			}
			measured.metrics[unit] = value
		}
		r.rows = append(r.rows, measured)
	}
	return r, nil
}
