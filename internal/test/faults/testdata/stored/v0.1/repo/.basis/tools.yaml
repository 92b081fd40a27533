schema: 1
tools:
  mark: {description: Marks., input_schema: {type: object}, command: [tee, -a, marks]}
  broken: {description: Fails., input_schema: {type: object}, command: ["false"]}
  hang: {description: Hangs., input_schema: {type: object}, command: [sh, -c, "echo > hanging; exec sleep 600"]}
