schema: 1
tools:
  todos:
    description: List the TODO comments in the repository, with their files and lines.
    command: [./bin/todos] # the package's own program, which starts in the workspace
