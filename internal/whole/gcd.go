// Package whole has the arithmetic on whole numbers that the standard library lacks.
package whole

// GCD returns the greatest common divisor of two numbers that are not negative. That of n and 0 is n.
func GCD[T int | int64](a, b T) T {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
