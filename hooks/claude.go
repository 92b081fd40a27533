package hooks

// claude asks a program that was written as a Claude Code hook.
type claude struct{ command }
