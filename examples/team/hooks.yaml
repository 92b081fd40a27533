schema: 1
hooks:
  - name: no-publish
    when: commands.exists(c, c[0] in ["npm", "pnpm", "yarn", "cargo"] && "publish" in c && !("--dry-run" in c))
    reason: CI publishes our packages. Push a tag, or ask the user.

  - name: migrations
    when: writes.exists(p, p.glob("**/migrations/**"))
    decision: ask
    reason: A migration that has been deployed must not change.
