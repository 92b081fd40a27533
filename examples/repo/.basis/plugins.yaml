# yaml-language-server: $schema=../../../schemas/plugins.schema.json
# `make build`, at the top of the checkout, builds these.
schema: 1
plugins:
  outline:
    command: [../../bin/outline]
  todo:
    command: [../../bin/todo]
    config: {max_open: 20}
