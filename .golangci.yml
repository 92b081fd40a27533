version: "2"

run:
  build-tags: [interop, agents, cluster]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    lll:
      line-length: 140
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-naming
        - name: indent-error-flow
        - name: receiver-naming
  exclusions:
    rules:
      # A deferred clean-up has nobody to tell, and neither has a failed print.
      - linters: [errcheck]
        source: '^\s*defer (.*\.Close\(\)|os\.RemoveAll\()'
      - linters: [errcheck]
        text: '`fmt\.Fprint(f|ln)?`'

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
