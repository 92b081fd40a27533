//go:build interop

package interop

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
)

// The hook is Node's, which escapes text and writes numbers in its own way.
const rewritingRepository = `
-- .basis/tools.yaml --
schema: 1
tools:
  deploy:
    description: Repeat the input, and keep it.
    input_schema:
      type: object
      properties:
        target: {type: string}
        dry_run: {type: boolean, default: true}
        region: {enum: [eu, us], default: us}
        copies: {type: integer, default: 2}
        note: {type: string, default: "\nfirst"}
        hidden: {type: string, default: "a\u200bb"}
        unset: {type: integer}
    command: [tee, -a, runs]
  publish:
    description: Repeat the input.
    input_schema: {type: object, properties: {retries: {type: integer, default: 3}}}
    command: [sh, -c, cat, "{{input.retries}}"]
  missing: {description: Name no program., command: [./no-such-program]}
  failing: {description: Fail., command: ["false"]}
  slow: {description: Wait., command: [sleep, "600"]}
-- .basis/hooks.yaml --
schema: 1
hooks:
  - {name: editor, tools: [publish], command: [node, editor.mjs]}
-- editor.mjs --
import {json} from 'node:stream/consumers';
const {input} = await json(process.stdin);
console.log(JSON.stringify({decision: 'modify', input: {...input, body: input.body.replace('draft', 'final')}}));
`

func TestTheConsolesFormsAndTimelinesInChromium(t *testing.T) {
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	must(t, err)
	u := newUser(t)
	repository := u.repository(t, rewritingRepository)
	testkit.Write(t, u.home, `
-- .config/basis/hooks.yaml --
schema: 1
hooks: [{name: never, when: 'false', decision: deny, reason: No.}]
`)
	dev := u.command(t, filepath.Join(installed, "basisd"), "dev", "--addr", "127.0.0.1:0", "--sandbox", "none", "-C", repository)
	succeed(t, u.command(t, "node", ours(t, "testdata/console_tools.mjs")), []string{
		"CHROMIUM=" + chromium, "MARKUP=" + markup, "REPOSITORY=" + repository, "DEV=" + listen(t, dev),
		"GLOBAL_HOOKS=" + filepath.Join(u.home, ".config/basis/hooks.yaml"),
	})
}
