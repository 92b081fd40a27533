# yaml-language-server: $schema=../../../schemas/hooks.schema.json
schema: 1
hooks:
  # A rule covers every way of running a command, whichever agent's tool it is.
  - name: no-tags
    when: commands.exists(c, c[0] == "git" && "tag" in c)
    reason: Tags are made by the release tool.

  - name: candidates-only
    tools: [release]
    command: [./.basis/hooks/candidates-only]
