# The conformance scenarios that basisd does not pass, and why. It advertises
# tools and prompts. The suite also fails if a scenario listed here passes.
server:
  # No logging capability: logs go to stderr and the audit log.
  - logging-set-level
  - tools-call-with-logging

  # No resources capability. A tool's result may still embed a resource, or link to one.
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe

  # A prompt is a Markdown file, so its message is text: it has no way to hold a resource or an image.
  - prompts-get-embedded-resource
  - prompts-get-with-image

  # No completions capability: it completes the arguments of prompts and resources.
  - completion-complete

  # These need a tool that asks the client's model or its user, which no tool of basisd's can.
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
