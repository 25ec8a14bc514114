// Package realtest holds only tests. They put Stowage's answers for Kubernetes before the real API
// server and scheduler.
//
// STOWAGE_KUBE_SEEDS sets how many random clusters are tried. The scheduler breaks ties at random,
// so a seed fixes the nodes and pods but not where they start: a failing test keeps its export.
package realtest
