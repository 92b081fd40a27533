package bridge

// pinning is what the repository has recorded of a server's tools.
type pinning struct{}
