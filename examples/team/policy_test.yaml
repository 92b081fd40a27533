# `basisd packages update` runs these before anyone takes a new version.
schema: 1
cases:
  - {name: publishing, agent: claude, tool: Bash, input: {command: npm test && npm publish}, expect: deny, by: no-publish}
  - {name: a dry run, agent: claude, tool: Bash, input: {command: npm publish --dry-run}, expect: allow}
  - {name: a migration, tool: write_file, input: {path: db/migrations/001.sql, content: ""}, expect: ask, by: migrations}
  - {name: our own tool, tool: todos, expect: allow}
