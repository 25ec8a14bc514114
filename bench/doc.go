// Package bench holds the benchmarks that compare the solvers, and no other code.
//
//	go test -bench . ./bench
//
// BenchmarkSuite runs every solver on each file in testdata. BenchmarkPlanted, BenchmarkFleet and
// BenchmarkGoals run the default solver on generated problems. BenchmarkFolder runs every solver on
// a folder of your own, and reports totals. Choose a solver as usual, with -bench Folder/auto.
//
//	STOWAGE_INSTANCES  the folder, which is searched at every depth; a relative path starts at bench/
//	STOWAGE_MATCH      a pattern for the names of its files, such as *_0.vbp
//	STOWAGE_TIME       the time limit of each run, in place of the benchmark's own; 0 means none
//	STOWAGE_THREADS    the threads of each run; the default is all cores
//	STOWAGE_SEED       the solvers' seed
//
// A file best.csv beside the instances gives published results to compare with. Its columns are
// instance (the file's name with no extension), best_known, proven and best_heuristic.
package bench

//go:generate go test -run TestSuiteIsCurrent -update .
