# Needless prompts: it grants commands that only look at the workspace.
schema: 1
hooks:
  # Each command is matched as one line, in which a space inside a word is written as _.
  # The first list has whole commands. A row of the second has a command's start, which any operands may follow, and its options.
  # No option that is listed names a file, follows links, writes or starts a program. git's %G would start gpg.
  - name: commands
    when: |
      plain && tool in ["execute", "Bash", "bash", "run_shell_command"] && size(writes) == 0 &&
      input.all(key, key in ["argv", "command", "workdir", "directory", "description", "timeout", "initial_wait"]) &&
      commands.map(c, c.map(word, word.replace(" ", "_")).join(" ").replace("git --no-pager ", "git ")).all(line,
        !line.matches("(?s)^git .*%[-+_]?G") && (
          [
            "pwd", "true", "echo( .*)?", "uniq( -[cdui]+)*",
            "git branch( (-[arv]+|--(all|remotes|verbose|show-current|merged|no-merged|no-color|sort=-?(committerdate|refname))))*",
            "git (tag|remote|stash list|worktree list)"
          ].exists(whole, line.matches("^(" + whole + ")$")) ||
          [
            ["ls", "-[1AaCdFGghilnopRrSstU]+|--(all|almost-all|human-readable|recursive|color=never)"],
            ["cat", "-[AbEensTtv]+|--number"],
            ["(head|tail)", "-[qv]|-[cn]?[0-9]+|-[cn]|--(lines|bytes)=[-+]?[0-9]+"],
            ["wc", "-[cLlmw]+|--(bytes|chars|lines|words)"],
            ["nl", "-b[at]?"],
            ["du", "-[achks]+|-d[0-9]*|--max-depth=[0-9]+"],
            ["cut", "-s|-[bcf][0-9,-]*|-d.?"],
            ["tr", "-[cds]+"],
            ["sort", "-[bfhnruV]+|-k[0-9,.nr]*|-t.?"],
            ["grep", "-[abcEeFHhIiLlnoPqrsvwx]*[ABCm][0-9]*|-[abcEeFHhIiLlnoPqrsvwx]+|--(include|exclude|exclude-dir)=[^ ]+|" +
              "--(count|ignore-case|line-number|recursive|files-with-matches|fixed-strings|extended-regexp|color=never)"],
            ["rg", "-[ceFgHIilNnoPqSsTtUvwx]*[ABCm][0-9]*|-[ceFgHIilNnoPqSsTtUvwx]+|--(glob|type|max-count|max-depth)(=[^ ]+)?|" +
              "--(count|ignore-case|smart-case|line-number|files|files-with-matches|fixed-strings|hidden|no-heading|color=never)"],
            ["find", "-(i?name|i?path|i?regex|type|maxdepth|mindepth|size|empty|mtime|mmin|newer|not|and|or|a|o|prune|print0?)|" +
              "-[0-9]+[ckMG]?"],
            ["git status", "-[bs]+|-u(no|all)?|--(short|branch|ignored|porcelain(=v[12])?|untracked-files(=(no|normal|all))?)"],
            ["git (log|show|diff)", "-[bipsw]|-[nU]?[0-9]+|-[nMSG]|" +
              "--(oneline|graph|decorate|all|reverse|follow|first-parent|merges|no-merges|abbrev-commit|cached|staged|check)|" +
              "--(stat|shortstat|numstat|summary|name-only|name-status|patch|no-patch|word-diff|no-color|no-ext-diff|no-textconv)|" +
              "--(format|pretty|date|since|until|after|before|author|grep|max-count|skip|unified|diff-filter)=[^ ]+"],
            ["git blame", "-[esw]|-L[0-9,+]*"],
            ["git (branch|tag) --list", "--list"],
            ["git ls-files", "-[cdmos]|--(cached|deleted|modified|others|exclude-standard)"],
            ["git rev-parse", "--(abbrev-ref|short|verify|show-toplevel|is-inside-work-tree)"]
          ].exists(row, line.matches("^" + row[0] + "( |$)") && line.matches("^" + row[0] + "( (--|[^- ][^ ]*|" + row[1] + "))*$"))))
    decision: grant
    reason: It only looks at the workspace.
