# yaml-language-server: $schema=../../../schemas/hooks.schema.json
schema: 1
hooks:
  - name: candidates-only
    tools: [release]
    command: [./.basis/hooks/candidates-only]
