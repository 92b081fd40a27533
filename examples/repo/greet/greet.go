// Package greet gives the example workspace some code to work on.
package greet

// Greeter greets in one language.
type Greeter struct{ Word string }

// English returns a Greeter.
func English() Greeter { return Greeter{Word: "Hello"} }

// Greet returns a greeting for name.
func (g Greeter) Greet(name string) string { return g.Word + ", " + name + "!" }
