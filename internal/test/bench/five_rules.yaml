# One policy for every agent. A rule denies a call when its `when` holds, unless it says `decision: ask`.
# Rules stop mistakes; they do not confine an agent. After a change, run `basisd policy test`.
schema: 1
hooks:
  - name: no-force-push
    # Tabs part the arguments, so text inside one cannot pass for an option.
    when: |
      commands.exists(c, c[0] == "git" && "push" in c &&
        c.join("\t").matches(r"^git(\t(-c|-C|--git-dir|--work-tree)\t[^\t]*|\t-[^\t]+)*\tpush\t") &&
        c.exists(arg, arg.matches(r"^(--force|--mirror|-[46dnquv]*f.*|\+.+)$")))
    reason: A force push can destroy other people's commits. Use git push --force-with-lease, or ask the user.

  - name: no-wide-delete
    when: removes.exists(p, !p.within(".") || p in [".", "*", ".git"])
    reason: >-
      This deletes the whole workspace, its history, or a folder outside it.
      Name the folders inside the workspace that should go, or ask the user to delete it.

  - name: no-secrets
    when: |
      reads.exists(p,
        p.glob("**/{*.env,.env.*,.netrc,.aws/credentials,*.key,*.pem,*.p12,*.pfx,id_rsa,id_dsa,id_ecdsa,id_ed25519,.ssh,.ssh/*}") &&
        !p.glob("**/{*.example,*.sample,*.template,*.dist,*.d.ts,*.pub,*public.pem,*cert.pem,*chain.pem,ca.pem,known_hosts,config}"))
    reason: >-
      This file holds secrets, which must stay out of the conversation.
      Read an example such as .env.example, or ask the user for what you need to know.

  - name: protect-policy
    when: |
      writes.exists(p,
        p.glob("**/{.basis,.basis/**,.mcp.json,.claude.json,.claude,.codex,.gemini,.cursor}") ||
        p.glob("**/.{claude,codex,gemini,cursor}/{settings*.json,hooks.json,mcp.json,config.toml,hooks,hooks/**}") ||
        basisd_folders.exists(f, p.within(f) && !p.glob("**/workspaces/*/memory/**/*.md") || p != "." && f.within(p))) ||
      commands.exists(c, c[0] == "basisd" && !("--help" in c || "--dry-run" in c) &&
        c.exists(arg, arg.matches("^(trust|connect|--trust|--no-discovery|--approve.*)$")))
    reason: Only the user may change the tools and rules that govern agents. Show them the change, and ask them to make it.

  - name: ask-when-unclear
    when: opaque || removes.exists(p, p.matches("^~|[$`]"))
    decision: ask
    reason: >-
      What this would run or delete cannot be told from its text.
      Write the program and the paths out, with no eval, variable or pipe into a shell.
