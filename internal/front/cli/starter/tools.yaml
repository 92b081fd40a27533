# The commands that agents may call here. After a change, run `basisd check` and `basisd trust`.
schema: 1
tools:
  count_lines:
    description: Count the lines of a file.
    input_schema:
      type: object
      properties:
        path: {type: string, description: "The file, from the repository's root."}
      required: [path]
      additionalProperties: false
    # No shell is involved: {{input.path}} is always exactly one argument.
    command: [wc, -l, "{{input.path}}"]
