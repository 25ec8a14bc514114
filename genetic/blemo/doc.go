// Package blemo has genetic algorithms whose chromosome is a black list, which a greedy decoder must keep to.
// [Scheduler] schedules batches of parallel tasks, and [Solver] places VMs.
package blemo
