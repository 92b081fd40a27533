# Losing uncommitted work, stashes, branches or a remote's history.
schema: 1
hooks:
  - name: reset-hard
    when: |
      runs("git reset --hard|--har|--ha", "git read-tree --reset -u !-n|--dry-run", "git checkout-index -f|--force",
        "hg revert -a|--all", "hg update|up -C|--clean", "svn revert -R|--recursive")
    reason: >-
      This discards every uncommitted change, for good. Run `git stash -u` to put the changes aside,
      or `git reset --keep REV`, which moves the branch and keeps them.

  - name: discard-all
    when: |
      runs("git checkout ** .|./|:/|:/*|..|../ !--ours|--theirs|-p|--patch", "git checkout -f|--force|--forc|--for",
        "git switch -f|--force|--discard-changes|--discard",
        "git restore ** .|./|:/|:/*|..|../ !-S|--staged|--ours|--theirs|-p|--patch", "git restore ** .|./|:/|:/*|..|../ -W|--worktree") ||
      commands.exists(c, c.is("git checkout|restore !-S|--staged|--ours|--theirs") && "*" in c)
    reason: This discards every uncommitted change, for good. Run `git stash`, which does the same and can be undone.

  - name: discard-files
    when: |
      runs("git checkout -- !--ours|--theirs|-m|--merge|--conflict", "git checkout --pathspec-from-file",
        "git restore !-S|--staged|--ours|--theirs|-m|--merge|--conflict", "git restore -W|--worktree",
        "git rm -f|--force !--cached|-n|--dry-run", "git reset --merge") || runs("git diff") && runs("git apply -R|--reverse !--check") ||
      commands.exists(c, c.is("git checkout !-b|-B|-t|--track|--orphan|--detach|--ours|--theirs|-m|--merge|--conflict") &&
        c.operands().exists(o, writes.exists(p, p.within(o) || p.endsWith("/" + o)) || o.matches(r"^[^$]*\*|/$|--name-only|ls-files"))) ||
      runs("git checkout * * !-b|-B|-t|--track|--orphan|--detach|--ours|--theirs|-m|--merge|--conflict") ||
      runs("xargs git checkout !--ours|--theirs") && runs("git diff --name-only", "git ls-files")
    decision: ask
    reason: This discards the uncommitted changes to those files. `git stash push -- FILE` does the same, and can be undone.

  - name: clean
    # The value of -e can look like -n. Folders of build output, given by name, pass.
    when: |
      runs("git clean --no-dry-run", "git clean -e=-*") ||
      commands.exists(c, c.is("git clean !--dry-run|--interactive") && !c.exists(word, word.matches("^-[^-e]*[niX]")) &&
        !(c.is("git clean * !-e|--exclude") && c.operands().all(o, o.matches("^clean$|(^|/)(dist|build|out|target|coverage|node_modules)/?$"))))
    reason: >-
      This deletes files that git has no copy of. List them with `git clean -n`, then delete by name
      those that you made, or put them aside with `git stash -u`.

  - name: clean-ignored
    when: runs("git clean -X !-n|--dry-run|-i|--interactive")
    decision: ask
    reason: Ignored files include local settings, such as .env. List them with `git clean -nX`, and delete the build's folders by name.

  - name: stash-clear
    when: runs("git stash clear")
    reason: This deletes every stash, and they may be the user's. Read `git stash list`, and drop only one that you made.

  - name: stash-drop
    when: runs("git stash drop")
    decision: ask
    reason: A stash may be the only copy of some work. `git stash pop` drops it only once it has been applied.

  - name: branch-delete
    when: |
      runs("git branch -D", "git branch -f|--force !-t|--track|-u", "git update-ref -d|--stdin",
        "git update-ref refs/heads/*|HEAD", "git checkout -B=main|-B=master", "git switch -C=main|-C=master")
    decision: ask
    reason: The branch may have commits that are nowhere else. `git branch -d` deletes it only if they are merged.

  - name: worktree-remove
    when: runs("git worktree remove -f|--force", "git submodule deinit|update -f|--force")
    decision: ask
    reason: With --force, this also discards the uncommitted work there. Without it, git refuses if there is any.

  - name: force-push
    when: runs("git push -f|--force|--mirror !-n|--dry-run", "git push ** +* !-n|--dry-run", "gh repo sync --force")
    reason: A force push can destroy other people's commits. Use `git push --force-with-lease`, or ask the user.

  - name: rewrite-main
    when: |
      runs("git push ** main|master|trunk|develop|production|release/*|*:main|*:master|*refs/heads/main|*refs/heads/master --force-with-lease !-n|--dry-run",
        "git push --all|--tags --force-with-lease !-n|--dry-run")
    decision: ask
    reason: Other people build on this branch. `git revert` undoes a commit without rewriting their history.

  - name: remote-delete
    when: runs("git push -d|--delete|--prune !-n|--dry-run", "git push ** :* !-n|--dry-run")
    decision: ask
    reason: This deletes a branch or a tag for everyone. Add --dry-run to see which, and check that it is merged.

  - name: rewrite-history
    when: runs("git filter-branch", "git filter-repo !--analyze|--dry-run", "git-filter-repo|bfg !--analyze|--dry-run", "java -jar=*bfg*")
    decision: ask
    reason: This rewrites every commit. Do it in a fresh clone, so that the old history is still there.

  - name: expire
    when: |
      runs("git reflog expire|delete|drop !-n|--dry-run", "git gc --prune=now|--prune=all", "git prune !-n|--dry-run",
        "git lfs prune -f|--force !-d|--dry-run")
    reason: This removes what git needs to bring lost commits back. A plain `git gc` keeps the recent ones.

  - name: hosted-delete
    when: |
      runs("gh|glab repo|project delete|archive|rename|transfer", "gh repo edit --visibility",
        "gh|glab issue|secret|variable|ssh-key|gpg-key|gist delete|remove", "gh|glab api -X=DELETE|--method=DELETE")
    decision: ask
    reason: This changes the hosted project for everyone, and git cannot undo it. Show the user the command, or close an issue instead.
