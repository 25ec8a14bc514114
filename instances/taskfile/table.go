package taskfile

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/table"
)

// The headings of columns, as [table.Key] gives them.
var (
	taskHeadings  = []string{"name", "task", "job", "taskname", "jobname", "id", "taskid", "jobid"}
	hostHeadings  = []string{"name", "host", "hostname"}
	coreHeadings  = []string{"cores", "core", "cpus", "cpu", "vcpus", "vcpu", "processors", "ncpus"}
	countHeadings = []string{"count", "quantity", "qty"}
	// timeHeading captures the unit, which stands after a word or alone.
	timeHeading = regexp.MustCompile(`^(?:(?:runtime|duration|elapsed|time)(?:in)?` +
		`(s|secs?|seconds|mins?|minutes|h|hrs?|hours|d|days)?|(seconds|minutes|hours))$`)
	// clockTime is hours, minutes and seconds, with days before them as Slurm writes them.
	clockTime = regexp.MustCompile(`^(?:(\d{1,4})-)?(\d{1,5}):([0-5]\d):([0-5]\d)$`)
)

var secondsIn = map[string]float64{
	"s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1,
	"m": 60, "min": 60, "mins": 60, "minute": 60, "minutes": 60,
	"h": 3600, "hr": 3600, "hrs": 3600, "hour": 3600, "hours": 3600,
	"d": 86400, "day": 86400, "days": 86400,
}

func isHeader(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return slices.Contains(coreHeadings, table.Key(cell)) })
}

func readTables(f source.File) (*batch.Workload, error) {
	tables, err := table.Read(f, table.Layout{Header: isHeader, Times: true})
	if err != nil {
		return nil, err
	}
	if len(tables) == 0 {
		return nil, source.Errorf(f.Name, 1, "unknown format: expected an SWF log (18 numbers a line), YAML or JSON with tasks or hosts, "+
			"or a table with the columns name, cores and seconds (for hosts: name, cores, busy watts and idle watts)")
	}
	b := newBuilder()
	for _, t := range tables {
		if t.Column("busy watts", "idle watts") >= 0 {
			b.hostRows(t)
		} else {
			b.taskRows(t)
		}
		if t.Err != nil {
			return nil, t.Err
		}
	}
	return &b.Workload, nil
}

func (b *builder) taskRows(t *table.Table) {
	seconds, groups := runTimes(t), groupsOf(t, taskHeadings)
	cores := numbers(t, t.Column(coreHeadings...), true, 0, coreHeadings...)
	for i := 0; i < len(t.Rows) && t.Err == nil; i++ {
		if err := b.addTasks(groups[i], batch.Task{Cores: int(cores[i]), Seconds: seconds[i]}); err != nil {
			t.Fail(t.Rows[i].Line, -1, "%v", err)
		}
	}
}

func (b *builder) hostRows(t *table.Table) {
	groups, cores := groupsOf(t, hostHeadings), numbers(t, t.Column(coreHeadings...), true, 0, coreHeadings...)
	busy, idle := numbers(t, t.Column("busy watts"), false, -1, "w"), numbers(t, t.Column("idle watts"), false, -1, "w")
	speeds := numbers(t, t.Column("speed"), false, 1, "x")
	for i := 0; i < len(t.Rows) && t.Err == nil; i++ {
		host := batch.Host{Cores: int(cores[i]), BusyWatts: busy[i], IdleWatts: idle[i]}
		if busy[i] < 0 || idle[i] < 0 {
			t.Fail(t.Rows[i].Line, -1, `a host needs both "busy watts" and "idle watts", for one core`)
		} else if err := b.addHosts(groups[i], host, []vmGroup{{group{count: single}, host.Cores, speeds[i]}}); err != nil {
			t.Fail(t.Rows[i].Line, -1, "%v", err)
		}
	}
}

func groupsOf(t *table.Table, nameHeadings []string) []group {
	groups, names := make([]group, len(t.Rows)), t.Column(nameHeadings...)
	for i, count := range numbers(t, t.Column(countHeadings...), true, single) {
		groups[i] = group{t.Text(t.Rows[i], names), int(count)}
	}
	return groups
}

// numbers reads a column whose cells may have one of the units.
func numbers(t *table.Table, column int, whole bool, blank float64, units ...string) []float64 {
	values := make([]float64, len(t.Rows))
	for i, number := range t.Numbers(column, whole) {
		row, value := t.Rows[i], number.Float()
		switch {
		case !number.Known():
			value = blank
		case number.Unit != "" && !slices.Contains(units, strings.ToLower(number.Unit)):
			t.Fail(row.Line, column, "%.40q has a unit that does not belong here", row.Cell(column))
		case value > maxNumber:
			t.Fail(row.Line, column, "%.40q is above the limit of %.0f", row.Cell(column), maxNumber)
		case whole && value != math.Trunc(value):
			t.Fail(row.Line, column, "%.40q is not a whole number", row.Cell(column))
		}
		values[i] = value
	}
	return values
}

// runTimes returns each row's seconds, or 0 for a blank. A cell's unit goes before that of the heading.
func runTimes(t *table.Table) []float64 {
	column, scale := timeColumn(t)
	seconds := make([]float64, len(t.Rows))
	for i, row := range t.Rows {
		if span, spelt := spanOf(row.Cell(column)); spelt {
			// The cell is blanked so that the rest of the column reads as numbers.
			seconds[i], row.Cells[column] = span, ""
		}
	}
	for i, number := range t.Numbers(column, false) {
		unit, known := secondsIn[strings.ToLower(number.Unit)]
		switch {
		case t.ShowsTime(t.Rows[i], column):
			unit = secondsIn["days"]
		case number.Unit == "":
			unit = max(scale, 1)
		case !known:
			t.Fail(t.Rows[i].Line, column, "unknown unit %.20q: write s, min or h", number.Unit)
		}
		if seconds[i] += number.Float() * unit; seconds[i] > maxNumber {
			t.Fail(t.Rows[i].Line, column, "the run time is above the limit of %.0f seconds", maxNumber)
		}
	}
	return seconds
}

// timeColumn returns the column of run times, and the seconds in its unit, or 0 if it names none.
func timeColumn(t *table.Table) (column int, scale float64) {
	column = -1
	for i, heading := range t.Header.Cells {
		if parts := timeHeading.FindStringSubmatch(table.Key(heading)); parts != nil {
			if column >= 0 {
				t.Fail(t.Header.Line, i, "this and %.40q could both be the run time: rename or remove one", t.Header.Cells[column])
			}
			column, scale = i, secondsIn[parts[1]+parts[2]]
		}
	}
	if column < 0 {
		t.Fail(t.Header.Line, -1, `no column gives the run time: name it "seconds", "minutes" or "hours" `+
			`(a table of hosts has "busy watts" and "idle watts")`)
	}
	return column, scale
}

// spanOf reads a time of several parts, such as 1:30:00 or 1h30m.
func spanOf(cell string) (seconds float64, spelt bool) {
	if parts := clockTime.FindStringSubmatch(cell); parts != nil {
		for i, unit := range []float64{86400, 3600, 60, 1} {
			seconds += unit * table.Number{Digits: parts[i+1]}.Float()
		}
		return seconds, true
	}
	span, err := time.ParseDuration(cell)
	return span.Seconds(), err == nil && span >= 0 && !table.IsNumber(cell)
}
