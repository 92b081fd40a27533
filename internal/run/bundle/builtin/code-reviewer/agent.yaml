name: code-reviewer
description: Reviews code for defects, and changes nothing.
runtime:
  tools: [list_files, read_file, search, load_skill]
  max_steps: 40
budget:
  tokens: 1000000
  wall_seconds: 600
