# The conformance scenarios that basisd does not pass as a client, and why.
# The suite also fails if a scenario listed here passes.
client:
  # These are extensions of MCP. A login is a person's: a program with no user gives its token in "headers".
  - auth/client-credentials-jwt
  - auth/client-credentials-basic

  # This extension trades a token from a company's identity provider, which basisd is never signed in to.
  - auth/cross-app-access-complete-flow
