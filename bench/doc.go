// Package bench holds the benchmarks, and no other code. docs/benchmarks.md gives their results and
// methods, and the command in bench/tables writes its tables.
//
//	go test ./bench -run '^$' -bench Suite/auto
//
// BenchmarkSuite runs every solver on each file in testdata, and BenchmarkFolder on a folder of your own.
//
//	STOWAGE_DATA       the folder of public data; a benchmark whose data is absent is skipped
//	STOWAGE_INSTANCES  the folder for BenchmarkFolder, which is searched at every depth
//	STOWAGE_MATCH      a pattern for the names of its files, such as *_0.vbp
//	STOWAGE_TIME       the time limit of each run, in place of the benchmark's own; 0 means none
//	STOWAGE_THREADS    the threads of each run whose name gives none; the default is all cores
//	STOWAGE_SEED       the solvers' seed
//
// A relative path starts at bench/. A file best.csv beside the instances gives published results to
// compare with. Its columns are instance (the file's name with no extension), best_known, proven and
// best_heuristic.
package bench

//go:generate go test -run TestSuiteIsCurrent -update .
