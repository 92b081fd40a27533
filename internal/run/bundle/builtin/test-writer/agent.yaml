name: test-writer
description: Writes tests for code, and runs them.
runtime:
  tools: [list_files, read_file, search, load_skill, write_file, edit_file, execute]
  max_steps: 60
budget:
  tokens: 2000000
  wall_seconds: 1200
