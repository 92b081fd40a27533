# Commands of which basisd cannot tell what they would run or delete.
schema: 1
hooks:
  - name: command
    when: |
      opaque || runs("deno run ** http://*|https://*", "pwsh|powershell ** *iex*|*Invoke-Expression*|*Remove-Item*",
        "git -c=alias.*") ||
      runs("curl -o|-O|--output", "wget") && runs("sudo ** sh|bash|*.sh") ||
      runs("curl -o|-O|--output|--remote-name", "wget") && commands.exists(run,
        (run.is("sh|bash|zsh|source|.|python*|node * !-c|-n|-m|-e") ? [run.operands()[0]] :
          run.is("chmod") ? run.operands().filter(o, commands.exists(c, ("/" + o).endsWith("/" + c[0]))) : []).exists(file,
          commands.exists(c, c.is("curl -o|-O|--output|--remote-name", "wget") &&
            c.exists(word, ("/" + word).endsWith("/" + file.substring(file.lastIndexOf("/") + 1)))))) ||
      runs("curl|wget") && commands.exists(c, c in [["sh"], ["bash"]]) && !commands.exists(c, c[0] in ["sh", "bash"] && c.stdin() != "")
    decision: ask
    reason: >-
      What this would run or delete cannot be told from its text. Write the commands out, with no eval, no pipe into
      a shell and no inline code that starts or deletes things. Save a downloaded script, and read it first.

  - name: delete
    when: removes.exists(p, p.matches(r"^~|^[$`]|^/[^/]*[$`]") && !p.scratch())
    decision: ask
    reason: Which folder this deletes depends on a value that is not known here, and may be empty. Write the path out.
