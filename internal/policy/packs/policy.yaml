# An agent changing the tools, rules and settings that govern it.
schema: 1
hooks:
  - name: files
    when: |
      writes.exists(p,
        p.glob("**/{.basis,.basis/**,.mcp.json,.claude.json,opencode.json,opencode.jsonc}") ||
        p.glob("**/{.claude,.codex,.gemini,.cursor,.copilot,.qwen,.pi,.pi/agent,.opencode,.config/opencode}") ||
        p.glob("**/{.claude,.codex,.gemini,.cursor,.copilot,.github,.github/copilot,.qwen,.pi,.pi/agent}/{settings*.json,hooks.json,mcp*.json,config.json,config.toml,hooks,hooks/**}") ||
        p.glob("**/{.pi,.pi/agent,.opencode,.config/opencode}/{extensions,plugin,plugins,tool,tools}{,/**}") ||
        basisd_folders.exists(f, p.within(f) && !p.glob("**/workspaces/*/memory/**/*.md") || p != "." && f.within(p)) ||
        p == ".github" && p in removes)
    reason: Only the user may change the tools and rules that govern agents. Show them the change, and ask them to make it.

  - name: commands
    when: |
      runs("basisd trust|connect|import|restore !--dry-run", "basisd packages add|update|remove|rm", "basisd packages -y|--yes",
        "basisd servers pin|unpin", "basisd --trust|--no-discovery|--approve") ||
      runs("basisd") && env.exists(e, e.matches("^BASIS_(TRUST|CONFIG_DIR|DATA_DIR)="))
    reason: Only the user may give consent, or change or skip the policy. Show them the command, and ask them to run it.

  - name: skills
    when: writes.exists(p, p.glob("**/.{claude,qwen}/{skills,commands,agents}/**"))
    decision: ask
    reason: A skill, command or subagent can give itself permissions, and start programs that no hook sees. Show the user its text first.
