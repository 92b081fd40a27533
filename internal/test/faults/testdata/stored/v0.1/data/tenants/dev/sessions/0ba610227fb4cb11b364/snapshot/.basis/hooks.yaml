schema: 1
hooks:
  - {name: program, tools: [mark], command: [cat, .basis/allow.json]}
  - {name: forbids, tools: [mark], when: "input.word == 'forbidden'", reason: Not that word.}
  - {name: asks, tools: [mark], when: "input.word == 'risky'", decision: ask, reason: It is risky.}
