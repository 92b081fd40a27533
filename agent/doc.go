// Package agent is what a host sees of runs. In a run a model is asked, the tools that it
// calls are run, and so on until there is an answer or a bound is reached.
//
// A workspace of package host prepares or resumes each [Session], whose every call takes that workspace's
// governed path. A conversation is a list of [Event] values, which a [Store] keeps.
package agent
