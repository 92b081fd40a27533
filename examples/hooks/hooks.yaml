# To try these, copy this folder's files into .basis/ and run `basisd trust`.
schema: 1
hooks:
  - {name: guard, command: [python3, .basis/guard.py], resident: true}
  - {name: redact, event: post_tool_use, command: [node, .basis/redact.mjs], resident: true}
