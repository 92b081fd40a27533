name: repo-explainer
description: Explains how a repository, or a part of it, works.
runtime:
  tools: [list_files, read_file, search, load_skill]
  max_steps: 30
budget:
  tokens: 1000000
  wall_seconds: 600
