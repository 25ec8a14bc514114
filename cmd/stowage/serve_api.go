package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/internal/answer"
	"github.com/stowage-solver/stowage/internal/override"
	"github.com/stowage-solver/stowage/internal/server"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// The flags that a query may set. None names a file.
var (
	checkParameters = []string{"goal", "drain", "max-moves", "overcommit", "max-use", "count-powered-off", "allow", "spare", "spare-per", "time"}
	solveParameters = slices.Concat(checkParameters, []string{"solver", "seed", "threads"})
	planParameters  = slices.Concat(checkParameters, []string{"replicas"})
)

// stdinName is what readers call the problem of a request, which reaches them as standard input.
const stdinName = "<stdin>"

// apiConfig answers requests with the code of solve, plan and check.
func apiConfig(limits server.Limits) server.Config {
	parse := queryParser()
	command := func(parameters []string, resultName string, reply func(*question, context.Context, io.Writer) error) server.Command {
		return func(query url.Values) (server.Job, error) {
			q, err := parse(query, parameters)
			if err != nil {
				return server.Job{}, err
			}
			run := func(ctx context.Context, files server.Input, w io.Writer) ([]string, error) {
				err := q.load(files, resultName, limits)
				if err == nil {
					err = reply(q, ctx, w)
				}
				return q.notices(), forClient(err)
			}
			return server.Job{Time: q.run.budget.Limit, Run: run}, nil
		}
	}
	return server.Config{
		Solve:  command(solveParameters, "", (*question).solve),
		Plan:   command(planParameters, "to", (*question).plan),
		Check:  command(checkParameters, "result", (*question).check),
		Limits: limits,
	}
}

// question is one request: its flags, and once it is loaded its files.
type question struct {
	in       input
	run      search
	need     spareNeed
	replicas string

	stderr  strings.Builder
	problem *problem.Problem
	claim   *resultfile.Claim
}

// queryParser returns a function that reads a query as the command line's own flags would.
// All requests take turns at one set of flags, because cobra never frees a flag that has a completion.
func queryParser() func(query url.Values, known []string) (*question, error) {
	var turn sync.Mutex
	cmd := &cobra.Command{}
	in, run, need, replicas := problemInput(cmd), searchFlags(cmd), spareFlags(cmd), replicasFlag(cmd)
	blankInput, blankRun, blankSolver, blankReplicas := *in, *run, *run.solver, *replicas
	return func(query url.Values, known []string) (*question, error) {
		turn.Lock()
		defer turn.Unlock()
		*in, *run, *need, *replicas = blankInput, blankRun, spareNeed{}, blankReplicas
		*run.solver = blankSolver
		clear(in.options.Overcommit)
		clear(in.settings.MaxUse)
		if err := setFlags(cmd, query, known); err != nil {
			return nil, err
		}
		// Each thread has its own copy of the state.
		if most := max(runtime.GOMAXPROCS(0), 8); run.Threads > most {
			return nil, server.BadParameter("threads", fmt.Errorf("this server runs at most %d", most))
		}
		q := &question{in: *in, run: *run, need: *need, replicas: replicas.value}
		q.in.options.Overcommit, q.in.settings.MaxUse = maps.Clone(in.options.Overcommit), maps.Clone(in.settings.MaxUse)
		q.run.solver = new(*run.solver)
		return q, nil
	}
}

func setFlags(cmd *cobra.Command, query url.Values, known []string) error {
	for _, parameter := range slices.Sorted(maps.Keys(query)) {
		name := strings.ReplaceAll(strings.ToLower(parameter), "_", "-")
		if !slices.Contains(known, name) {
			return server.BadParameter(parameter, override.Unknown("parameter", parameter, known))
		}
		flag := cmd.Flags().Lookup(name)
		for _, value := range query[parameter] {
			if value == "" {
				value = flag.NoOptDefVal
			}
			if err := flag.Value.Set(value); err != nil {
				return server.BadParameter(parameter, err)
			}
		}
	}
	return nil
}

func (q *question) load(files server.Input, resultName string, limits server.Limits) (err error) {
	q.run.budget.Began = time.Now()
	if q.problem, err = q.in.read(bytes.NewReader(files.Problem), &q.stderr, []string{"-"}); err != nil {
		return err
	}
	if err := limits.Admit(q.problem); err != nil || files.Result == nil {
		return err
	}
	if q.claim, err = resultfile.Read(resultName, bytes.NewReader(files.Result), q.problem); err != nil {
		return badInput{err}
	}
	return nil
}

func (q *question) solve(ctx context.Context, w io.Writer) error {
	a, err := q.run.solve(ctx, &q.stderr, q.problem, q.need.For(q.problem))
	if err != nil {
		return err
	}
	return q.write(w, a)
}

func (q *question) plan(ctx context.Context, w io.Writer) error {
	a, refusal, err := answer.Plan(ctx, q.problem, q.claim.Placement, q.need.For(q.problem), plan.Options{Replicas: plan.Chooser(q.replicas)})
	switch {
	case err != nil:
		return err
	case refusal != nil:
		return resultfile.WriteRefusal(w, q.problem, refusal)
	}
	return q.write(w, a)
}

func (q *question) check(ctx context.Context, w io.Writer) error {
	report, err := auditOf(ctx, q.problem, q.claim, &q.need)
	if err != nil {
		return err
	}
	return report.WriteJSON(w, q.problem)
}

func (q *question) write(w io.Writer, a answer.Answer) error {
	a.Ledger = q.in.ledger
	return resultfile.WriteWith(w, q.problem, a.Result, a.Remarks)
}

// notices returns what [notify] has been told.
func (q *question) notices() (notices []string) {
	for line := range strings.Lines(q.stderr.String()) {
		if notice, is := strings.CutPrefix(line, "stowage: "); is {
			notices = append(notices, strings.Replace(strings.TrimSpace(notice), stdinName, "problem", 1))
		}
	}
	return notices
}

// forClient turns what would exit 2 into a 400.
func forClient(err error) error {
	cause := usersFault(err)
	if cause == nil {
		return err
	}
	if at, placed := errors.AsType[*source.Error](cause); placed && at.File == stdinName {
		at.File = "problem"
	}
	return server.BadInput(cause)
}
