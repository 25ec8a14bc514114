package render

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/solvers"
)

// mostRuns is how many tasks of a schedule are listed, unless [Options.All] is set.
const mostRuns = 20

// Batch is a schedule with what it answers. Its tables, which start with a header, serve the HTML report too.
type Batch struct {
	*batch.Workload
	*batch.Result
	// DefaultFleet is set if the user gave no fleet.
	DefaultFleet bool
	Interrupted  bool
}

// Schedule writes the front of a batch of tasks, and the chosen schedule.
func Schedule(w io.Writer, b Batch, o Options) error {
	pg, chosen := newPage(w, nil, o), b.Front[b.Chosen]
	cut := ""
	if b.Interrupted {
		cut = "; interrupted"
	}
	pg.line(b.Solver, ": ", b.Headline(), cut)
	if len(b.Skipped) > 0 {
		pg.section("Cannot run: ", Counted(len(b.Skipped), "task"))
		for _, line := range b.SkippedLines(o) {
			pg.line("  ", line)
		}
	}
	pg.section(b.FleetTitle())
	fleet := b.FleetTable()
	shown := pg.shown(len(fleet)-1, mostRows)
	pg.table("lrrrrrr", fleet[:1+shown])
	pg.more(len(fleet) - 1 - shown)

	pg.section("Front: ", Counted(len(b.Front), "schedule"), ", each checked")
	shown = pg.shown(len(b.Front), mostRows)
	pg.table("rrrrrr", b.FrontTable(shown))
	pg.more(len(b.Front) - shown)
	if len(b.Front) > 1 {
		pg.line("--pick N chooses another point.")
	}

	pg.section("Schedule of point ", Whole(b.Chosen+1))
	shown = pg.shown(len(chosen.Runs), mostRuns)
	pg.table("lrrr", b.RunTable(shown, o))
	pg.more(len(chosen.Runs) - shown)
	return pg.out.Flush()
}

// Headline sums up the chosen schedule.
func (b Batch) Headline() string {
	chosen := b.Front[b.Chosen]
	return fmt.Sprintf("%s in %s, for %s kWh", Counted(len(chosen.Runs), "task"), Span(chosen.Makespan), KWh(chosen.Energy))
}

// Span writes a time of a schedule, which may be less than a second.
func Span(seconds float64) string {
	if seconds < 59.5 {
		return decimal(seconds) + "s"
	}
	return Clock(seconds)
}

func tenths(value float64) string { return grouped(fmt.Sprintf("%.1f", value)) }

// KWh writes an energy, without its unit, to five digits: the points of a front lie close together.
func KWh(energy float64) string {
	if energy <= 0 {
		return "0"
	}
	return grouped(fmt.Sprintf("%.*f", max(4-int(math.Floor(math.Log10(energy))), 0), energy))
}

// SkippedLines counts and names the tasks that cannot run, with a line for each reason.
func (b Batch) SkippedLines(o Options) []string {
	var lines []string
	names := map[string][]string{}
	for _, skipped := range b.Skipped {
		if names[skipped.Reason] == nil {
			lines = append(lines, skipped.Reason)
		}
		names[skipped.Reason] = append(names[skipped.Reason], b.Tasks[skipped.Task].Name)
	}
	pg := page{Options: o}
	for i, reason := range lines {
		list := names[reason]
		lines[i] = fmt.Sprintf("%s (%s): %s", reason, Whole(len(list)), pg.names(len(list), func(i int) string { return list[i] }))
	}
	return lines
}

// FleetTitle gives the fleet's size and origin.
func (b Batch) FleetTitle() string {
	size := fmt.Sprintf("%s in %s on %s", Counted(b.Cores(), "core"), Counted(len(b.VMs), "VM"), Counted(len(b.Hosts), "host"))
	if b.DefaultFleet {
		return "Default fleet: " + size + " (--fleet gives your own)"
	}
	return "Fleet: " + size
}

// FleetTable has a row for each run of VMs that are alike.
func (b Batch) FleetTable() [][]string {
	figures := func(vm batch.VM) []string {
		host := b.Hosts[vm.Host]
		return []string{Whole(vm.Cores), decimal(vm.Speed), decimal(host.BusyWatts), decimal(host.IdleWatts)}
	}
	rows := [][]string{{"VMS", "COUNT", "CORES EACH", "SPEED", "BUSY W/CORE", "IDLE W/CORE"}}
	for rest := b.VMs; len(rest) > 0; {
		name, shared, count := rest[0].Name, figures(rest[0]), 1
		for count < len(rest) && slices.Equal(shared, figures(rest[count])) {
			count++
		}
		if count > 1 {
			name += " to " + rest[count-1].Name
		}
		rows, rest = append(rows, append([]string{name, Whole(count)}, shared...)), rest[count:]
	}
	return rows
}

// FrontTable lists count points, spread evenly, with both ends and the chosen one among them, and then the bounds.
func (b Batch) FrontTable(count int) [][]string {
	points := make([]int, min(count, len(b.Front)))
	for i := range points {
		points[i] = i * (len(b.Front) - 1) / max(len(points)-1, 1)
	}
	if at, listed := slices.BinarySearch(points, b.Chosen); !listed {
		points[min(at, len(points)-2)] = b.Chosen
	}
	rows := [][]string{{"POINT", "MAKESPAN", "SECONDS", "GAP", "KWH", "GAP", ""}}
	for _, i := range points {
		point, mark := b.Front[i], ""
		if i == b.Chosen {
			mark = "chosen"
		}
		rows = append(rows, []string{
			Whole(i + 1), Span(point.Makespan), tenths(point.Makespan), gapTo(b.Bounds.Makespan, point.Makespan),
			KWh(point.Energy), gapTo(b.Bounds.Energy, point.Energy), mark,
		})
	}
	return append(rows, []string{"bound", Span(b.Bounds.Makespan), tenths(b.Bounds.Makespan), "", KWh(b.Bounds.Energy), "", ""})
}

// gapTo leaves out what is only the rounding of sums.
func gapTo(bound, value float64) string {
	return Gap(solvers.GoalValue{Value: value, Bound: bound * (1 + 1e-8)})
}

// ByStart returns the runs of the chosen schedule in order of start.
func (b Batch) ByStart() []batch.Run {
	runs := slices.Clone(b.Front[b.Chosen].Runs)
	slices.SortFunc(runs, func(a, b batch.Run) int { return cmp.Or(cmp.Compare(a.Start, b.Start), a.Task-b.Task) })
	return runs
}

// RunTable lists the first count tasks to start in the chosen schedule.
func (b Batch) RunTable(count int, o Options) [][]string {
	const mostShares = 2
	pg, runs := page{Options: o}, b.ByStart()
	rows := [][]string{{"TASK", "CORES", "START", "END", "ON"}}
	for _, run := range runs[:min(count, len(runs))] {
		shares := make([]string, pg.shown(len(run.Shares), mostShares))
		for i := range shares {
			shares[i] = Whole(run.Shares[i].Cores) + " of " + b.VMs[run.Shares[i].VM].Name
		}
		where := strings.Join(shares, ", ")
		if hidden := len(run.Shares) - len(shares); hidden > 0 {
			where += " and " + Counted(hidden, "more VM")
		}
		task := b.Tasks[run.Task]
		rows = append(rows, []string{task.Name, Whole(task.Cores), Span(run.Start), Span(run.End), where})
	}
	return rows
}
