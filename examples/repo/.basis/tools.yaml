# yaml-language-server: $schema=../../../schemas/tools.schema.json
schema: 1
pass_env: ["GO*"]
tools:
  go_test:
    description: Run one package's tests.
    input_schema:
      type: object
      properties:
        pkg: {type: string, default: ./...}
        run: {type: string, description: Run only the tests that match this pattern.}
      additionalProperties: false
    command: [go, test, {if: run, args: [-run, "{{input.run}}"]}, "{{input.pkg}}"]

  release:
    description: Say what a release of this version would publish.
    input_schema:
      type: object
      properties:
        version: {type: string, pattern: '^v\d+\.\d+\.\d+(-rc\d+)?$'}
      required: [version]
      additionalProperties: false
    command: [echo, would publish, "{{input.version}}"]
