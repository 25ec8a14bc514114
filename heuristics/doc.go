// Package heuristics holds the published one-pass placement algorithms.
//
// Each honours every rule, and ignores the goals, except that it opens the best-value hosts first.
// On a running cluster it packs all VMs afresh. If that is no valid answer, for instance because
// it needs more moves than are allowed or no safe plan reaches it, it leaves the running VMs where
// they may stay, and packs only the others.
//
// The papers assume that a VM can always go on a new host. Where rules leave a VM none, a heuristic
// packs again with that VM first, and then sends elsewhere the few VMs that are in its way. Above
// 200,000 VMs it packs once, with those that rules hem in first.
package heuristics
