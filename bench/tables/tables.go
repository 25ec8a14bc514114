package main

// table is one run of go test -bench. Each benchmark that runs is a row.
type table struct {
	name string
	// pkg is ./bench by default, and bench is the pattern for -bench.
	pkg, bench string
	// limit is STOWAGE_TIME, unless the caller sets that.
	limit string
	// repeat lets go test run a quick benchmark for a second, and not just once.
	repeat bool
	// slow tables run only when named.
	slow bool
	// seconds is about how long it takes on two cores.
	seconds int
	columns []column
}

// column's cell is text in which {UNIT} or {UNIT:DECIMALS} stands for a metric.
type column struct{ heading, cell string }

var (
	took       = column{"Time", "{ns/op}"}
	hosts      = column{"Hosts", "{hosts}"}
	meanHosts  = column{"Hosts", "{hosts:1}"}
	bound      = column{"Bound", "{bound}"}
	gap        = column{"Gap", "{gap-%:2}%"}
	unsolved   = column{"Unsolved", "{unsolved}"}
	moves      = column{"Moves", "{moves}"}
	proved     = column{"Proved optimal", "{proved-optimal} of {instances}"}
	energy     = column{"kWh", "{kWh:1}"}
	migrations = column{"Migrations", "{migrations}"}
	unserved   = column{"Unserved", "{unserved-%:3}%"}
	overVolume = column{"Hosts above the volume bound", "{over-volume}"}
	overFloor  = column{"Plan's length over its floor", "{length/floor:2}"}

	packing = []column{
		{"Bins", "{hosts}"}, {"Above the proven optima", "{hosts-above-proven}"}, {"Files worse than the heuristic", "{worse-than-heuristic}"},
		bound, proved, unsolved, took,
	}
	contest    = []column{{"Instances", "{instances}"}, {"Score", "{score:2}"}, {"Worst instance", "{worst-score:2}"}}
	againstMIP = []column{{"`auto` is better", "{auto-better}"}, {"`auto` is worse", "{auto-worse}"}, {"`mip` proves", "{mip-proved}"}}
)

func gainOver(baseline string) column {
	return column{"Gain over `" + baseline + "`, %", "{" + baseline + "-makespan-%:1}, {" + baseline + "-energy-%:1}"}
}

func requestsUnder(policy string) column {
	return column{"`" + policy + "`", "{" + policy + "-util-%} / {" + policy + "-response-%} / {" + policy + "-profit-%} / {" + policy + "-accepted-%}"}
}

// tables is in the order of the page.
var tables = []table{
	{name: "vector-packing", bench: "VectorPacking", seconds: 170, columns: packing},
	{name: "vmp", bench: "VMP", seconds: 2, columns: []column{hosts, proved, unsolved, took}},
	{name: "applications", bench: "Applications", seconds: 4, columns: []column{hosts, bound, unsolved, took}},
	{name: "roadef", bench: "ROADEF", seconds: 220, columns: contest},
	{name: "bytedance", bench: "Fragments", seconds: 15, columns: []column{
		{"Rate before", "{before:4}"}, {"After", "{value:4}"}, {"Bound", "{bound:4}"}, moves, took,
	}},
	{name: "gpu-lists", bench: "GPULists", seconds: 65, columns: []column{
		{"Pods", "{VMs}"}, {"Left out", "{left-out}"}, {"Its bound", "{left-out-bound}"}, hosts, {"Their bound", "{bound}"}, took,
	}},
	{name: "fleet", bench: "Fleet", seconds: 75, columns: []column{
		{"Hosts offered", "{offered}"}, {"Used", "{hosts}"}, bound, gap, unsolved, {"Peak memory", "{peak-MB} MB"}, took,
	}},
	{name: "planted", bench: "Planted", seconds: 25, columns: []column{hosts, {"Above the planted", "{over-planted}"}, unsolved, took}},
	{name: "flavours", bench: "^BenchmarkFlavours", seconds: 13, columns: []column{
		{"Value", "{value:1}"}, {"Bound", "{bound:1}"}, {"Gap", "{gap-%:3}%"}, unsolved, took,
	}},
	{name: "exact", bench: "ExactPacking", seconds: 3, columns: []column{proved, {"Slowest", "{slowest-ms} ms"}}},
	{name: "against-mip", bench: "AutoAgainstMIP", limit: "2s", seconds: 40, columns: againstMIP},
	{name: "against-mip-60s", bench: "AutoAgainstMIP", limit: "60s", slow: true, seconds: 450, columns: againstMIP},
	{name: "consolidate", bench: "^BenchmarkConsolidate", seconds: 25, columns: []column{
		hosts, overVolume, {"Moves over the emptiest hosts' VMs", "{moves/emptiest:2}"}, overFloor, took,
	}},
	{name: "rebalance", bench: "Balance|FewestMoves|PlanAlone", seconds: 12, columns: []column{
		{"Fullest host above the mean", "{points-over-mean:1} points"}, {"As good as brute force", "{optimal-%}%"}, moves, overFloor, took,
	}},
	{name: "replicas", bench: "Replicas", seconds: 40, columns: []column{
		moves, {"Plan", "{plan-seconds} s"}, {"`auto` equals enumeration", "{equal-%}% of {cases}"},
		{"The heuristic's plans are longer by", "{heuristic-loss-s:1} s"}, took,
	}},
	{name: "spare", bench: "Spare", seconds: 4, columns: []column{hosts, overVolume, took}},
	{name: "explain", bench: "Explain", repeat: true, seconds: 8, columns: []column{took}},
	{name: "mix", bench: "^BenchmarkMix", seconds: 11, columns: []column{{"Cost above the bound", "{over-bound-%:2}%"}, unsolved, took}},
	{name: "front", bench: "Front", seconds: 10, columns: []column{{"Points", "{points}"}, {"Proved optimal", "{proved}"}, took}},
	{name: "report", bench: "Report", repeat: true, seconds: 12, columns: []column{
		{"VMs", "{VMs}"}, {"Steps", "{steps}"}, {"Size", "{kB} kB"}, took,
	}},
	{name: "program", bench: "CommandOnExample|Serve", repeat: true, seconds: 15, columns: []column{took}},
	{name: "workbook", bench: "CommandOnWorkbook", repeat: true, seconds: 6, columns: []column{took}},
	{name: "kubernetes", pkg: "./instances/kubernetes", bench: "Read/json", seconds: 20, columns: []column{{"Speed", "{MB/s} MB/s"}, took}},
	{name: "scheduler", pkg: "./instances/kubernetes/realtest", bench: "MostAllocated", seconds: 60, columns: []column{
		bound, {"Stowage", "{stowage}"}, {"`MostAllocated`", "{most-allocated}"}, {"Default scheduler", "{default}"},
		{"The same, consolidated", "{consolidated}"},
	}},
	{name: "extender", pkg: "./internal/extender", bench: "Filter", repeat: true, seconds: 8, columns: []column{
		{"Median", "{p50-ms:1} ms"}, {"99th percentile", "{p99-ms:1} ms"},
	}},
	{name: "ffd", bench: "Million", seconds: 13, columns: []column{hosts, unsolved, took}},
	{name: "churn", bench: "Churn$", repeat: true, seconds: 6, columns: []column{{"Pairs a second", "{pairs/s}"}, {"Allocations", "{allocs/op}"}}},
	{name: "arrivals", bench: "Arrivals", seconds: 6, columns: []column{{"Host-hours above the bound", "{excess-host-hours}"}, bound}},
	{name: "hbf", bench: "HBFPatterns/resources=1/ending=0.2", seconds: 2, columns: []column{
		{"HBF", "{hbf-hosts:1}"}, {"The thesis's FFD", "{ffd-fresh-hosts:1}"}, {"FFD that backfills", "{ffd-backfill-hosts:1}"},
		{"The same, urgent at once", "{ffd-urgent-hosts:1}"}, {"Urgent wait: HBF, FFD", "{hbf-wait:1} s, {ffd-fresh-wait:1} s"},
	}},
	{name: "csvp", bench: "CSVPMix", seconds: 1, columns: []column{
		{"CSVP", "{csvp-covered-%:1}%, {csvp-hosts}"}, {"FFD", "{ffd-covered-%:1}%, {ffd-hosts}"},
	}},
	{name: "aiatp", bench: "AIATP$", seconds: 2, columns: []column{
		{"Utilisation", "{utilisation-%:2}%"}, {"Idle cores", "{idle-cores:2}"}, {"Co-placed", "{co-placed-%:1}%"},
		{"Moves made + still needed", "{moves-made:1} + {moves-needed:1}"}, {"Imbalance", "{imbalance:1}"},
	}},
	{name: "genetic", bench: "GeneticPacking", seconds: 35, columns: packing},
	{name: "moldable", bench: "Moldable$", seconds: 75, columns: []column{meanHosts, {"Bound", "{bound:1}"}, {"Time", "{s/solve:2} s"}}},
	{name: "moldable-sweeps", bench: "MoldableSweeps", seconds: 17, columns: []column{meanHosts, {"Time", "{s/solve:2} s"}}},
	{name: "blemo", bench: "BLEMO", seconds: 62, columns: []column{
		{"Makespan above the bound", "{makespan-gap-%:1}%"}, {"Work's share of the bound", "{work-share-%}%"},
		gainOver("fcfs"), gainOver("max-min"), {"Baselines dominated", "{dominated}"},
	}},
	{name: "policies", bench: "Policies", seconds: 15, columns: []column{energy, migrations, unserved, took}},
	{name: "held-out", bench: "HeldOut", seconds: 14, columns: []column{energy, migrations, unserved, took}},
	{name: "large-day", bench: "LargeDay", seconds: 58, columns: []column{energy, unserved, took}},
	{name: "cloudsim", bench: "CloudSim", seconds: 5, columns: []column{energy, migrations, {"SLAV, millionths", "{SLAV-ppm:1}"}, unserved, took}},
	{name: "forecasts", bench: "WBF", seconds: 6, columns: []column{energy, migrations, {"SLATAH", "{SLATAH-%:1}%"}, unserved}},
	{name: "hsdp-lending", bench: "HSDPLending|HSDPRepacking", seconds: 3, columns: []column{
		{"Critical VMs get", "{critical-%-of-size:1}%"}, meanHosts, migrations,
	}},
	{name: "hsdp-scenarios", bench: "HSDPScenarios", seconds: 2, columns: []column{meanHosts, unserved}},
	{name: "requests", bench: "Profit/scenario=[123]", seconds: 2, columns: []column{
		requestsUnder("maxprofit"), requestsUnder("maxutil"), requestsUnder("mindelay"),
	}},
	{name: "total-profit", bench: "Profit", seconds: 4, columns: []column{
		{"`maxprofit`", "{maxprofit-total:1}"}, {"`maxutil`", "{maxutil-total:1}"}, {"`mindelay`", "{mindelay-total:1}"},
	}},
}
