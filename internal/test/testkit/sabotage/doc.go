// Package sabotage breaks the file system under a test, one system call at a time, with no seam in the code under test.
//
// The test runs again in a child process, under a seccomp filter that has the parent answer for its file system calls,
// and for those of the programs that it starts. It leaves close and fcntl alone. It needs Linux 5.19.
package sabotage
