package plugins

// StartTimeout lets a test wait less.
var StartTimeout = &startTimeout
