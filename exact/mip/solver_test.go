package mip

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

func TestSolverConforms(t *testing.T) {
	installedHiGHS(t)
	solvertest.Run(t, Solver{})
}

func TestSolverAgreesWithBruteForce(t *testing.T) {
	installedHiGHS(t)
	const each = 60
	compared := 0
	for i := range uint64(each) {
		for _, seed := range []uint64{1000 + i, solvertest.ArrivalSeeds + 1000 + i, solvertest.TenantSeeds + i} {
			p, name := solvertest.RandomProblem(seed), fmt.Sprint("seed ", seed)
			r, err := solvers.Solve(t.Context(), Solver{}, p, solvers.Options{Threads: 1})
			require.NoError(t, err, name)
			best, want := solvertest.BruteForce(p)
			if !want.Complete() {
				assert.Equal(t, solvers.Infeasible, r.Status, name)
				continue
			}
			require.NotEqual(t, solvers.Infeasible, r.Status, name)
			if r.Status.Complete() {
				assert.LessOrEqual(t, r.Goals[0].Bound, want.Goals[0]+1e-9*(1+want.Goals[0]), name)
			}
			m, err := problem.Compile(p)
			require.NoError(t, err)
			if p.Plannable() {
				if _, err := plan.Reachable(m, best); err != nil {
					continue
				}
			}
			compared++
			got := solvertest.RankOf(p, r.Placement)
			assert.Zero(t, got.Compare(want), "%s: got %v, want %v", name, got, want)
			assert.Equal(t, solvers.Optimal, r.Status, "%s: %v", name, r.Goals)
		}
	}
	assert.Greater(t, compared, each)
}

// evenHosts keeps VM 0 off the hosts with odd numbers.
type evenHosts struct{}

func (evenHosts) Name() string { return "even-hosts" }

func (evenHosts) Check(_ *problem.Problem, pl problem.Placement) []problem.Violation {
	if pl.Host[0]%2 == 1 {
		return []problem.Violation{{VMs: []problem.VMID{0}, Amount: 1, Message: "it is on an odd host"}}
	}
	return nil
}

type linearEvenHosts struct{ evenHosts }

func (linearEvenHosts) Delta(_ problem.VMID, from, to problem.HostID) int64 {
	return int64(max(to%2, 0) - max(from%2, 0))
}

func (linearEvenHosts) Apply(problem.VMID, problem.HostID, problem.HostID) {}

func (rule linearEvenHosts) Bind(f *problem.Forms) {
	f.Track([]problem.VMID{0}, func() problem.Tracker { return rule })
	f.Linear(problem.LinearRule{Write: func(program problem.Program) {
		for h := 1; h < len(f.Problem().Hosts); h += 2 {
			program.AtMost(program.At(0, problem.HostID(h)), 0)
		}
	}})
}

// packing has a host of size 100 for each VM.
func packing(sizes ...int64) *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu")}
	for i, size := range sizes {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", i), Capacity: []int64{100}, Cost: float64(10 - i%2*9)})
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{size}})
	}
	return p
}

func TestSolverTakesAUsersRowsAndRefusesARuleWithNone(t *testing.T) {
	p := packing(50, 40, 30, 30, 30, 20)
	p.Goals, p.Rules = []problem.Goal{problem.Cost}, []problem.Rule{evenHosts{}}
	_, err := solvers.Solve(t.Context(), Solver{}, p, solvers.Options{})
	require.ErrorIs(t, err, solvers.ErrInvalid)
	assert.ErrorContains(t, err, "even-hosts")

	installedHiGHS(t)
	p.Rules = []problem.Rule{linearEvenHosts{}}
	r, err := solvers.Solve(t.Context(), Solver{}, p, solvers.Options{})
	require.NoError(t, err)
	assert.Equal(t, solvers.Optimal, r.Status)
	assert.InDelta(t, 11, r.Goals[0].Value, 1e-9)
}

func TestSolverSaysHowToInstallHiGHS(t *testing.T) {
	_, err := solvers.Solve(t.Context(), Solver{Path: filepath.Join(t.TempDir(), "highs")}, packing(1), solvers.Options{TimeLimit: time.Minute})
	assert.ErrorIs(t, err, ErrNoHiGHS)
}

func TestAssignmentModelThatIsTooLargeIsRefused(t *testing.T) {
	sizes := make([]int64, 2000)
	for i := range sizes {
		sizes[i] = int64(20 + i%50)
	}
	var out bytes.Buffer
	err := WriteMPS(&out, packing(sizes...))
	require.ErrorIs(t, err, solvers.ErrInvalid)
	assert.ErrorContains(t, err, "too large")
	assert.Zero(t, out.Len())
}

func TestHiGHSSolvesTheExportedModels(t *testing.T) {
	installedHiGHS(t)
	p := packing(50, 40, 30, 30, 30, 20)
	p.VMs[0].Name = `é" ENDATA \ End ` + strings.Repeat("long", 60)
	running := *p
	running.Current = []problem.HostID{0, 1, 2, 3, 4, 5}
	// Two hosts, and then four moves. Six may move, so a host weighs seven.
	for want, p := range map[float64]*problem.Problem{2: p, 2*7 + 4: &running} {
		for name, write := range map[string]func(io.Writer, *problem.Problem) error{"model.mps": WriteMPS, "model.lp": WriteLP} {
			var out bytes.Buffer
			require.NoError(t, write(&out, p))
			command := exec.Command("highs", name)
			command.Dir = t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(command.Dir, name), out.Bytes(), 0o600))
			log, err := command.CombinedOutput()
			require.NoError(t, err, "%s", log)
			match := regexp.MustCompile(`Primal bound +(\S+)`).FindSubmatch(log)
			require.NotNil(t, match, "%s", log)
			got, err := strconv.ParseFloat(string(match[1]), 64)
			require.NoError(t, err)
			assert.InDelta(t, want, got, 1e-6, name)
		}
	}
}

func TestSolverConsolidatesARunningClusterWithRules(t *testing.T) {
	installedHiGHS(t)
	p := packing(slices.Repeat([]int64{25}, 12)...)
	for vm := range p.VMs {
		p.Current = append(p.Current, problem.HostID(vm/2))
	}
	p.Rules = []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 4, 8}}, problem.Apart{VMs: []problem.VMID{3, 7, 11}}}
	r, err := solvers.Solve(t.Context(), Solver{}, p, solvers.Options{Threads: 1})
	require.NoError(t, err)
	assert.Equal(t, solvers.Optimal, r.Status)
	assert.Equal(t, []float64{3, 6}, solvertest.RankOf(p, r.Placement).Goals)
}
