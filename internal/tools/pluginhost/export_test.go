package pluginhost

// StartTimeout lets a test wait less.
var StartTimeout = &startTimeout
