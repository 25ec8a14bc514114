// Package mip solves placement problems as mixed-integer programs, and writes those programs for
// other solvers to read.
//
// The programs are solved by HiGHS (https://highs.dev), which must be installed, and runs as a child
// process. Its answers are rounded and checked. Its bounds are worked out in floating point, so they
// are as sound as its tolerances.
package mip
