// Command basisd defines and governs a coding agent's tools.
package main

import (
	"os"

	"github.com/basisd/basisd/internal/front/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
