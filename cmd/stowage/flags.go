package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/internal/override"
)

// The values of -o.
const (
	formatText    = "text"
	formatJSON    = "json"
	formatYAML    = "yaml"
	formatDOT     = "dot"
	formatMermaid = "mermaid"
	formatScript  = "script"
	formatCSV     = "csv"
	formatMPS     = "mps"
	formatLP      = "lp"
)

// choice is a flag that takes one of a few words, in any letter case.
type choice struct {
	kind, value string
	known       []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return c.kind }
func (c *choice) list() string   { return strings.Join(c.known, ", ") }

func (c *choice) Set(word string) error {
	i := slices.IndexFunc(c.known, func(known string) bool { return strings.EqualFold(known, word) })
	if i < 0 {
		return override.Unknown(c.kind, word, c.known)
	}
	c.value = c.known[i]
	return nil
}

// outputFlag adds -o, whose default is the first of the formats.
func outputFlag(cmd *cobra.Command, formats ...string) *choice {
	format := &choice{kind: "format", value: formats[0], known: formats}
	cmd.Flags().VarP(format, "output", "o", "what to print: "+format.list())
	complete(cmd, "output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return format
}

// mostOvercommit is far above any ratio in use.
const mostOvercommit = 1000

// overcommitFlag adds --overcommit.
func overcommitFlag(cmd *cobra.Command, ratios map[string]float64) {
	const usage = "allocate this much for each unit that a host has: `cpu=4`[,memory=1.2]"
	resourceFlag(cmd, "overcommit", usage, ratios, func(name, number string) (float64, error) {
		ratio, err := strconv.ParseFloat(strings.TrimSuffix(number, ":1"), 64)
		switch {
		case name == "" || err != nil:
			return 0, errors.New("give a resource and its ratio, with a point for decimals, such as cpu=4,memory=1.2")
		case !(ratio > 0 && ratio <= mostOvercommit):
			return 0, fmt.Errorf("the ratio of %s must be above 0 and at most %d", name, mostOvercommit)
		}
		return ratio, nil
	})
}

// maxUseFlag adds --max-use.
func maxUseFlag(cmd *cobra.Command, shares map[string]float64) {
	const usage = "fill no host beyond this share of a resource: `cpu=80%`[,memory=0.9]"
	resourceFlag(cmd, "max-use", usage, shares, func(name, number string) (float64, error) {
		number, inPercent := strings.CutSuffix(number, "%")
		share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if inPercent {
			share /= 100
		}
		switch {
		case name == "" || err != nil:
			return 0, errors.New("give a resource and its share, with a point for decimals, such as cpu=80%,memory=0.9")
		case !(share > 0 && share <= 1):
			return 0, fmt.Errorf("the share of %s must be above 0 and at most 100%%: write it as 80%% or 0.8", name)
		}
		return share, nil
	})
}

// resourceFlag adds a flag that takes RESOURCE=NUMBER between commas, and may be repeated.
func resourceFlag(cmd *cobra.Command, flag, usage string, values map[string]float64, parse func(name, number string) (float64, error)) {
	cmd.Flags().Func(flag, usage, func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			name, number, _ := strings.Cut(item, "=")
			if name = strings.TrimSpace(name); strings.EqualFold(name, "cpu") || strings.EqualFold(name, "memory") {
				name = strings.ToLower(name)
			}
			value, err := parse(name, strings.TrimSpace(number))
			if err != nil {
				return err
			}
			if values[name] != 0 {
				return fmt.Errorf("%s is given twice", name)
			}
			values[name] = value
		}
		return nil
	})
	complete(cmd, flag, cobra.NoFileCompletions)
}

// countFlag adds a flag that takes a whole number from 0 to most.
func countFlag(cmd *cobra.Command, name, usage string, most int, set func(int)) {
	cmd.Flags().Func(name, usage, func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || n < 0 || n > most {
			return fmt.Errorf("give a whole number from 0 to %d", most)
		}
		set(n)
		return nil
	})
	complete(cmd, name, cobra.NoFileCompletions)
}

// seedFlag adds --seed.
func seedFlag(cmd *cobra.Command, seed *uint64, usage string) {
	cmd.Flags().Func("seed", usage, func(text string) (err error) {
		if *seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			return errors.New("give a whole number, 0 or more")
		}
		return nil
	})
	complete(cmd, "seed", cobra.NoFileCompletions)
}

// listFlag adds a flag that takes names between commas, and may be repeated. An empty list is an
// error, so that an unset shell variable does not silently change the question.
func listFlag(cmd *cobra.Command, name, usage string, list *[]string) {
	cmd.Flags().Func(name, usage, func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			if item = strings.TrimSpace(item); item == "" {
				return errors.New("a name is missing")
			}
			*list = append(*list, item)
		}
		return nil
	})
}

// parseTime reads a duration such as 1m30s, or a bare number of seconds.
func parseTime(text string) (time.Duration, error) {
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(seconds) {
		text = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit < 0 {
		return 0, errors.New("give a time such as 500ms, 2s or 1m30s")
	}
	return limit, nil
}

// complete registers a flag's completion, which fails only if the program names a flag that it lacks.
func complete(cmd *cobra.Command, flag string, completion cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, completion); err != nil {
		panic(err)
	}
}
