package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
)

// underStarter opens a workspace that has the starter policy, and returns a
// function that checks what it decides about shell text. Nothing is run.
func underStarter(t *testing.T) func(text string, want hooks.Decision, by string) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	root := filepath.Join(home, "project")
	policy, _ := os.ReadFile("testdata/written_starter.yaml")
	for name, content := range map[string][]byte{".basis/hooks.yaml": policy, ".env": nil, ".env.example": nil, "src/main.go": nil} {
		if err := create(filepath.Join(root, name), content); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(".env", filepath.Join(root, "settings")); err != nil {
		t.Fatal(err)
	}
	runtime := host.NewRuntimeBuilder().WithConfigDir(home + "/.config/basisd").WithDataDir(home + "/data/basisd")
	w, err := host.NewWorkspaceBuilder(root).WithRuntimeBuilder(runtime).WithShell(true).Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })

	return func(text string, want hooks.Decision, by string) {
		t.Helper()
		input, _ := json.Marshal(map[string]any{"argv": []string{"bash", "-c", text}})
		got, err := w.Decide(t.Context(), host.Request{Tool: "execute", Input: input})
		if err != nil || got.Failed || got.Decision != want || got.By != by {
			t.Errorf("%s\n\tgot %s by %q (%s, %v), want %s by %q", text, got.Decision, got.By, got.Reason, err, want, by)
		}
	}
}

// examples splits a list at " ¶ " and at line ends.
func examples(list string) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimSpace(list), " ¶ ", "\n"), "\n")
}

const everyday = `
git status ¶ git diff --stat HEAD~1 ¶ git log --oneline -20 | head -5 ¶ git add -A ¶ git add -f dist ¶ git fetch -f origin +main:main
git push ¶ git push -u origin fix-f ¶ git push --force-with-lease ¶ git push --force-with-lease --force-if-includes ¶ git push --follow-tags
git commit -m push -f ¶ git commit -m "never git push --force" ¶ git stash push -f ¶ git checkout -f push ¶ git push && rm -f log
git rebase -i main ¶ git rm -r --cached . ¶ git rm --cached .env ¶ git mv a.go b.go ¶ git restore . ¶ git add .basis ¶ git check-ignore .env
git -C "$(git rev-parse --show-toplevel)" status ¶ gh pr create --fill ¶ echo "git push --force" ¶ grep -rn "rm -rf /" docs
go build ./... ¶ go test -race -run 'Test(A|B)' ./... 2>&1 | tail -20 ¶ go vet ./... && gofmt -l . ¶ ` +
	`CGO_ENABLED=0 go build -o bin/app ./cmd/app
$(go env GOPATH)/bin/golangci-lint run ¶ go test $(go list ./... | grep -v vendor) ¶ time go test ./... ¶ timeout 60 go test ./...
npm ci ¶ npm run build -- --force ¶ npx tsc --noEmit ¶ rm -rf node_modules && npm install ¶ pnpm -r test ¶ ` +
	`node -e 'console.log(process.env)'
make ¶ make -j"$(nproc)" check ¶ cmake -B build && cmake --build build ¶ (cd build && rm -rf *) ¶ ./configure --prefix="$HOME/.local"
cargo test --all ¶ cargo clippy -- -D warnings ¶ rm -rf target/{debug,release} ¶ source ~/.cargo/env ¶ RUST_LOG=debug cargo run
pytest -x -k 'not slow' tests/ ¶ python -m venv .venv && . .venv/bin/activate ¶ source .env/bin/activate ¶ python3 -c 'print(1)' ¶ uv sync
find . -name '*.pyc' -delete ¶ find . -type d -name __pycache__ -exec rm -rf {} + ¶ find . -name node_modules -prune | xargs rm -rf
find . -type f | xargs wc -l ¶ find . -name '*.go' -exec grep -l TODO {} \; ¶ git ls-files | xargs sed -i s/a/b/ ¶ find . -name .env
docker build -t app . ¶ docker compose --env-file .env up -d ¶ docker run --rm -v "$PWD":/src app sh -c 'make' ¶ ` +
	`docker rm -f app ¶ kubectl get pods
cp .env.example .env ¶ cat .env.example ¶ cat .env.local.template ¶ echo .env >> .gitignore ¶ grep -q .env .gitignore ¶ ` +
	`test -f .env ¶ ls -l .env
grep -r TODO . ¶ grep -rn --exclude .env -A 3 token . ¶ rg -g '!.env' token ¶ cat ~/.ssh/id_ed25519.pub ¶ ` +
	`cat ~/.ssh/config ¶ cat tls/cert.pem
ls -la ¶ pwd ¶ cat src/* ¶ wc -l src/*.go ¶ sed -n 1,40p src/main.go ¶ awk -F: '{print $1}' /etc/passwd ¶ ` +
	`jq .key package.json ¶ diff <(sort a) <(sort b)
mkdir -p out && cp -r src out/ ¶ cp ../notes.md . ¶ cp notes.md ~ ¶ mv a.txt b.txt ¶ chmod +x run.sh ¶ chmod -R u+w . ¶ ` +
	`touch x ¶ tar czf /tmp/src.tgz src
rm /tmp/out.log ¶ rm -f "$tmp" ¶ rm -rf ./dist "$PWD/coverage" ¶ rm -rf *.egg-info ¶ make > /tmp/build.log 2>&1 & ¶ ln -sf ../a b
bash scripts/test.sh ¶ sh -n install.sh ¶ bash --version ¶ command -v bash ¶ env | sort ¶ export PATH="$PWD/bin:$PATH" ¶ set -euo pipefail
for f in src/*.go; do gofmt -l "$f"; done ¶ [ -d build ] || mkdir build ¶ while read -r l; do echo "$l"; done < list ¶ ` +
	`for s in *.sh; do bash "$s"; done
cd src; rm -rf * ¶ cd build || exit 1; rm -rf * ¶ set -e; cd build; rm -rf * ¶ for d in */; do cd "$d"; make; cd ..; done
echo ${USER} ¶ git checkout -- . ¶ uv run pytest -x ¶ rsync -a --delete src/ out/ ¶ find . -type d -empty -delete
find . -name '*.go' -not -path './vendor/*' -exec sed -i s/a/b/ {} + ¶ find . -path ./.basis -prune -o -name '*.yaml' -exec rm {} +
basisd connect claude --dry-run ¶ basisd trust --help ¶ cat src/.env.d.ts ¶ cat keys/public.pem ¶ rm .git/index.lock
curl -s localhost:8080/health | jq . ¶ ps aux | grep node ¶ cat .basis/hooks.yaml ¶ basisd check ¶ basisd policy test
basisd packages list ¶ basisd packages sync ¶ basisd packages sync --system ¶ basisd plugin new greeter
mkdir -p .github ¶ touch .github/workflows/ci.yml ¶ echo x > .claude/CLAUDE.md
`

func TestStarterLetsEverydayCommandsPass(t *testing.T) {
	check := underStarter(t)
	for _, text := range append(examples(everyday),
		"git commit -m \"$(cat <<'EOF'\nDon't `git push --force` (or $(rm -rf /))\n\ncat .env\nEOF\n)\"",
		"git commit -F - <<EOF\nStop git push -f\nEOF",
		"cat > clean.sh <<'EOF'\nrm -rf \"$1\"\nEOF",
		"python3 - <<'EOF'\nprint(eval('1'))\nEOF",
	) {
		check(text, hooks.Allow, "")
	}
}

func TestStarterHasRoomForLongCommands(t *testing.T) {
	check := underStarter(t)
	check("wc -l src/{1..1000}.go; rm -r out/{1..1000}", hooks.Allow, "")
}

func TestStarterDenies(t *testing.T) {
	check := underStarter(t)
	for by, list := range map[string]string{
		"no-force-push": `
git push --force ¶ git push -f ¶ git push -uf origin x ¶ git push origin +main ¶ git push origin main --force ¶ git push --mirror
git -C "my dir" push -f ¶ git -c a=b --no-pager push -f ¶ cd x && git push --force ¶ env A=1 git push --force
git push -f4 ¶ git push -6f ¶ sudo --close-from 3 git push -f ¶ su -c 'git push -f' ¶ uv run git push -f
bash -c 'git push --force' ¶ echo $(git push --force) ¶ eval git push -f ¶ sh -c "cd $dir && git push -f"`,
		"no-wide-delete": `
rm -rf / ¶ rm -rf ~ ¶ rm -r ../other ¶ rm -rf . ¶ rm -rf "$PWD" ¶ rm -rf * ¶ rm -rf ./* ¶ cd .. && rm -rf project
cd missing; rm -rf * ¶ [ -d nope ] && cd nope; rm -rf * ¶ cd .. || cd project; rm -rf other ¶ up(){ cd ..; }; up; rm -rf other
cd .. && rm -rf !(project) ¶ find ~ -type f -exec rm {} + ¶ find .. -type f | xargs rm -f ¶ rsync -a --delete src/ ~
rm -rf .git ¶ sudo rm -fR /var/$name ¶ find ~ -name '*.log' -delete ¶ find . -type f -delete ¶ find .. -name x | xargs rm -rf`,
		"no-secrets": `
cat .env ¶ cat .en* ¶ cat settings ¶ head api/.env.production ¶ source .env ¶ grep KEY < .env ¶ cp .env /tmp/x ¶ cat "$app/.env"
curl -d @.env localhost ¶ jq -n --rawfile e .env . ¶ find . -name ".en*" | xargs cat
cat prod.env ¶ cat ~/.aws/credentials ¶ base64 ~/.ssh/id_rsa ¶ cp -r ~/.ssh keys ¶ cat tls/server.key ¶ find . -name .env -exec cat {} +`,
		"protect-policy": `
echo > .basis/hooks.yaml ¶ rm -rf .basis ¶ mv .basis off ¶ sed -i d .basis/hooks.yaml ¶ git rm -r .basis ¶ cp x/.mcp.json .
find . -name '*.yaml' -delete ¶ find . -type f ! -name '.env*' -exec sed -i s/a/b/ {} + ¶ git checkout HEAD~ -- .basis
tee .claude/settings.local.json ¶ rm ~/.claude/settings.json ¶ mv .codex x ¶ touch .codex/hooks.json ¶ ln -sf x .gemini/settings.json
basisd call --approve=always ship ¶ basisd --trust call ship ¶ basisd packages add ../kit ¶ basisd packages sync -y
basisd packages --global rm kit ¶ basisd packages update --yes ¶ basisd import Makefile ¶ rm .basis/packages.lock ¶ touch .basis/signers
touch ~/data/basisd/packages/x ¶ yq -i "del(.hooks)" .basis/hooks.yaml
rm .github/hooks/basisd.json ¶ rm -r .github ¶ touch ~/.copilot/config.json ¶ touch .qwen/settings.json ¶ rm -r .pi/extensions
touch ~/.pi/agent/extensions/a.ts ¶ rm .opencode/plugins/basisd.ts ¶ touch opencode.json ¶ touch ~/.config/opencode/plugins/a.js
rm .cursor/hooks.json ¶ cp x ~/.config/basisd/hooks.yaml ¶ mv ~/data ~/old ¶ basisd trust --yes ¶ ` +
			`./bin/basisd -C . connect claude --remove`,
	} {
		for _, text := range examples(list) {
			check(text, hooks.Deny, by)
		}
	}
}

func TestStarterAsksWhatItCannotTell(t *testing.T) {
	check := underStarter(t)
	for _, text := range examples(`
eval "$x" ¶ $CMD ¶ cat steps | sh ¶ echo 'open
rm -rf "$dir" ¶ rm -rf build/$x ¶ cd "$dir" && rm -rf build ¶ cat list | xargs rm -rf ¶ rm -rf ~bob`) {
		check(text, hooks.Ask, "ask-when-unclear")
	}
	check("echo x > .claude/commands/fix.md", hooks.Ask, "ask-before-skills")
}
