# Hooks are asked about every call, in order. One that fails denies the call.
schema: 1
hooks:
  # A sample: it reads a line of JSON on stdin, and prints its decision.
  - name: no-env-files
    command:
      - sh
      - -c
      - |
        if grep -q '["/]\.env[".]'
        then echo '{"decision": "deny", "reason": ".env files hold secrets."}'
        else echo '{"decision": "allow"}'
        fi
