// Package shor minimises convex functions of a few variables that have kinks, such as Lagrangian duals.
package shor

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Minimize returns the best point that it finds from a start, and its value. The function returns its
// value at a point and writes a subgradient. It is called at least once, and at most so many times.
//
// This is Shor's r-algorithm, with the adaptive step of Stetsyuk: after each line search, space is
// stretched along the difference of the last two subgradients. The first step has length 1.
func Minimize(start []float64, calls int, f func(point, slope []float64) float64) (best []float64, least float64) {
	const stretch, growth, shrinkage, tolerance = 3, 1.2, 0.95, 1e-8
	n := len(start)
	vector := func() []float64 { return make([]float64, n) }
	point, slope, next, turned, direction := slices.Clone(start), vector(), vector(), vector(), vector()
	basis := make([][]float64, n)
	for i := range basis {
		basis[i] = vector()
		basis[i][i] = 1
	}
	// turn sets turned to a vector's direction in the stretched space, and direction to that in the plain one.
	turn := func(v []float64) bool {
		clear(turned)
		for i, row := range basis {
			floats.AddScaled(turned, v[i], row)
		}
		length := floats.Norm(turned, 2)
		if !(length > 0) {
			return false
		}
		floats.Scale(1/length, turned)
		for i, row := range basis {
			direction[i] = floats.Dot(row, turned)
		}
		return true
	}
	best, least = slices.Clone(point), f(point, slope)
	for step := 1.0; calls > 1 && turn(slope) && step*floats.Norm(direction, 2) > tolerance; slope, next = next, slope {
		steps := 0
		for falling := true; falling && calls > 1; falling = floats.Dot(direction, next) > 0 {
			floats.AddScaled(point, -step, direction)
			if value := f(point, next); value < least {
				least = value
				copy(best, point)
			}
			if calls, steps = calls-1, steps+1; steps%3 == 0 {
				step *= growth
			}
		}
		if steps == 1 {
			step *= shrinkage
		}
		if floats.Sub(slope, next); turn(slope) {
			for i, row := range basis {
				floats.AddScaled(row, (1.0/stretch-1)*direction[i], turned)
			}
		}
	}
	return best, least
}
