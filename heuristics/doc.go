// Package heuristics holds the published one-pass placement algorithms.
//
// Each honours every rule, and ignores the goals, except that it opens the best-value hosts first.
// On a running cluster it packs all VMs afresh. If that is no valid answer, for instance because
// it needs more moves than are allowed or no safe plan reaches it, it leaves the running VMs where they may stay, and packs
// only the others.
package heuristics
