# The conformance scenarios that basisd does not pass. It leaves out logging and sampling on
# purpose, since the newest revision deprecates both. The suite also fails if one of these passes.
server:
  # Logs go to stderr and the audit log.
  - logging-set-level
  - tools-call-with-logging

  # No tool can ask the client's model.
  - tools-call-sampling
