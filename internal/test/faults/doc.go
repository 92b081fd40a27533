// Package faults holds the tests that break things around a running basisd, and check that its promises hold.
// Each is quick as it stands, and takes a seed and a longer course from `make soak`.
package faults
