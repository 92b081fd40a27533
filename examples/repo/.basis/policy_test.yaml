# yaml-language-server: $schema=../../../schemas/policy_test.schema.json
schema: 1
cases:
  - {name: a candidate, tool: release, input: {version: v1.0.0-rc1}, expect: allow}
  - {name: a final release, tool: release, input: {version: v1.0.0}, expect: deny, by: candidates-only}
  - {name: tagging by hand, agent: claude, tool: Bash, input: {command: cd greet && git tag v1.0.0}, expect: deny, by: no-tags}
