// Package agent is the model loop: it asks a model, runs the tools that it
// calls, and goes round until there is an answer or a bound is reached.
//
// A workspace of package host mints each [Session], and every call of one takes that workspace's governed path.
package agent
