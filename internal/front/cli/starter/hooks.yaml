# One policy for every agent. `basisd policy packs NAME` prints a pack's rules, which improve with basisd.
# Rules stop mistakes; they do not confine an agent. After a change, run `basisd policy test`.
schema: 1
hooks:
  - {pack: git}
  - {pack: files}
  - {pack: secrets}
  - {pack: policy}
  - {pack: databases}
  - {pack: containers}
  - {pack: cloud} # to leave a rule out: {pack: cloud, except: [terraform-apply]}
  - {pack: publish}
  - {pack: unclear}
  - {name: mask, redact: true}

  # Your own rules go here, such as:
  # - {name: no-prod, when: 'runs("terraform apply -var-file=*prod*")', reason: Production is deployed by CI.}
