package action

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/basisd/basisd/tool"
)

var fileCases = map[string]string{
	`yq e '.env' a; yq -o json .env b; yq c.yml`:               "<a <b <c.yml",
	`rg --max-depth 2 process.env; jq --indent 2 .env a`:       "<a",
	`grep -r --after-context 2 process.env src`:                "<src",
	`awk '{print}' f=.env a; git grep process.env`:             "<a",
	`awk 1 year=1 data/year=1/a`:                               "<data/year=1/a",
	`eval "$(minikube -p a docker-env)"; eval "$(fzf --bash)"`: "",
	`rg X -g .env`: "<**/.env <.env",
	`rg X -g '!.env' -g '*' -g '*.{go,pem}' src`:                "<src/**/*.go <src/**/*.pem <src",
	`grep -r --include='.en*' X`:                                "<**/.en* <**/.en <.env",
	`git diff --no-index /dev/null a`:                           "<a",
	`cd src; git show HEAD:a :b HEAD:./c`:                       "<a <b <src/c",
	`git diff main .env; git log -p -- a ':!b'`:                 "<.env <a",
	`git add .env; git log -- .env; git diff --stat .env`:       "",
	`docker run --env-file .env i`:                              "",
	`node --env-file .env x`:                                    "",
	`cp .env.example .env`:                                      "<.env.example >.env",
	`curl -T a x; wget --post-file=b x; curl -d '<c>' x`:        "<a <b",
	`scp -i key a h:; scp h:x/b src; aws s3 cp c s3://b/`:       "<a <c >src/b",
	`aws --profile p s3 sync s3://b a --delete`:                 ">a !a",
	`gh gist create -d x a; gh release upload v1 b`:             "<a <b",
	`tar czf a.tgz --exclude .env -C src b; zip -r c d -x .env`: "<src/b <d >a.tgz >c",
	`tar -xzf a -C src; tar tf b; unzip c -d d`:                 "<a <b >src >d",
	`npx rimraf@5 a; trash b; chown -R me c; pnpm rimraf d`:     ">a >b >c >d !a !b !d",
	`pnpm rm a; yarn install b; yarn $script`:                   "",
	`pnpm -C src exec rm a`:                                     ">src/a",
	`git worktree remove a; git worktree remove -f b`:           ">a >b !b",
	`fd -e go . src -x rm`:                                      ">src/**/*.go >src/a.go >src/b.go !src/**/*.go !src/a.go !src/b.go",
	`ssh h 'rm -rf / && $x | sh' >a; ssh h`:                     ">a",
	`docker exec c rm -rf /; kubectl exec -it p -- sh`:          "",
	`perl -pi -e s/a/b/ a; x | python -m json.tool`:             "<a >a",
	`sudo -X v rm a; xargs --new v rm b; sudo -E x $y`:          ">a >b >$input",
}

func TestFilesOfPrograms(t *testing.T) { checkFiles(t, workspace(t), fileCases) }

// wrapperCases has the last command of each text.
var wrapperCases = map[string]string{
	`ssh -p 22 h -t 'cd x && rm -r ~'`:                  "rm,-r,~",
	"ssh h <<E\na b\nE":                                 "a,b",
	`docker -H x exec -it -u me c a b`:                  "a,b",
	`docker run --rm -v a:b --entrypoint a image -b`:    "a,-b",
	`docker compose -f x.yml --profile p run --rm s a`:  "a",
	`kubectl -n prod exec p -c c -- sh -c 'a b'`:        "a,b",
	`heroku run -a app 'a b'`:                           "a,b",
	`python3.12 -u -m a -c b`:                           "a,-c,b",
	`yarn workspace w run a b`:                          "a,b",
	`pnpm --filter w a b`:                               "a,b",
	`npx -y @scope/a@1.2 b`:                             "a,b",
	`uvx a==1 b`:                                        "a,b",
	`ruby bin/rails db:drop`:                            "rails,db:drop",
	`direnv exec . dotenv -e .env -- cross-env A=1 a`:   "a",
	`aws-vault exec p -n -- op run --env-file=x -- a b`: "a,b",
	`mise exec node@20 -- conda run -n e a`:             "a",
	`nix-shell -p x --run 'a b'`:                        "a,b",
	`git submodule foreach --recursive 'a b'`:           "a,b",
	`git rebase -i main --exec 'a b'`:                   "a,b",
	`fd x -x a`:                                         "a,{}",
}

func TestWrappers(t *testing.T) {
	root := workspace(t)
	for text, want := range wrapperCases {
		if a := Of(tool.Plan{Shell: text}, root); !strings.HasSuffix(commands(a), "; "+want) || a.Opaque {
			t.Errorf("%s\n\tgot  %s (opaque=%v)\n\twant %s", text, commands(a), a.Opaque, want)
		}
	}
}

var hostCases = map[string]string{
	`curl -sS -H 'A: b' -o f --retry 3 A.example/x; wget -qO- https://b.example`:                   "a.example b.example",
	`u=https://a.example; curl "$u/x" "https://$Team.example"; curl $(x a/b)`:                      "a.example $Team.example",
	`ssh -i k me@a x; scp f b:; rsync -e ssh c:x .; sftp me@d:x; nc -w 1 e 80; nc -l 80`:           "a b c d e",
	`git clone -b x git@a:r.git; git push https://b/r x:y; git push origin x:y; git fetch ../c`:    "a b",
	`psql -h a -c x; psql postgres://u:p@b:1/d; PGHOST=c psql; psql 'host=d port=1'; psql -h /run`: "a b c d",
	`mysql -ha db; mongosh mongodb+srv://b/x; redis-cli -u redis://c; http POST d/x`:               "a b c d",
	`echo https://a; aws s3 cp f s3://b; docker cp c:f .`:                                          "",
}

func TestHostsOfCommands(t *testing.T) {
	root := workspace(t)
	for text, want := range hostCases {
		if got := strings.Join(Of(tool.Plan{Shell: text}, root).Hosts, " "); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// inlineCases says whether each is opaque.
var inlineCases = map[string]bool{
	`python -c 'import shutil; shutil.rmtree("/home")'`:             true,
	`python3 -c "__import__('os').remove('a')"`:                     true,
	`python -c 'import subprocess as s; s.run(["a"])'`:              true,
	`python -c 'import os; print(f"{os.system(c)}")'`:               true,
	`python -c 'exec(input())'`:                                     true,
	`python -c "$CODE"`:                                             true,
	"python - <<E\nfrom pathlib import Path\nPath('a').unlink()\nE": true,
	`node -e 'require("fs").rmSync("a", {recursive: true})'`:        true,
	`node -p 'require("node:child_process").exec("a")'`:             true,
	`deno eval 'await Deno.remove("a")'`:                            true,
	`ruby -rfileutils -e 'FileUtils.rm_rf("a")'`:                    true,
	"ruby -e 'puts `a`'":                                            true,
	`perl -e 'unlink glob "*"'`:                                     true,
	`perl -ne 's/"//; system $_'`:                                   true,
	`php -r 'shell_exec("a");'`:                                     true,
	`awk '{system("rm " $1)}'`:                                      true,
	`awk '{print | "sh"}'`:                                          true,
	`curl x | python3`:                                              true,
	`curl x | sudo node -`:                                          true,
	`python <(curl x)`:                                              true,

	`python -c 'import platform; print(platform.system(), "os.remove(a)")'`:          false,
	`python -c "a = [1]; a.remove(1); print('$x', eval('1+1'))"`:                     false,
	"python <<'E'\n# don't rmtree\nopen('a', 'w').write('''it's os.system(a)''')\nE": false,
	`x | python -c 'import json, sys; print(json.load(sys.stdin))'`:                  false,
	`node -e 'console.log(/rm(a)/.exec("spawn()"))'`:                                 false,
	`node -p "require('./package.json').version"`:                                    false,
	`ruby -e 'puts({a: 1}.delete(:a), "system x")'`:                                  false,
	`perl -pe 's/system/unlink x/g; print $h{exec} if /rmdir /'`:                     false,
	`php -r 'echo $db->exec("a");'`:                                                  false,
	`awk -F'|' '/a|b/ || $1 ~ /system(x)/ {print $1 "|" $2/3}'`:                      false,
	`x | python a.py; python; node --version; x | node -v; python < a.py`:            false,
	`echo 'print(1)' | python`:                                                       false,
	`docker exec c python -c 'import os; os.remove("a")'`:                            false,
}

func TestInlineCode(t *testing.T) {
	root := workspace(t)
	for text, want := range inlineCases {
		if got := Of(tool.Plan{Shell: text}, root).Opaque; got != want {
			t.Errorf("%s: opaque=%v", text, got)
		}
	}
}

func TestTheManualListsEveryProgram(t *testing.T) {
	page, err := os.ReadFile("../../../docs/action.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## Programs that are understood\n")
	section, _, _ = strings.Cut(section, "\n## ")
	listed, known := map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(section) {
		if cells := strings.Split(line, "|"); len(cells) > 2 {
			for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(cells[2], -1) {
				listed[match[1]] = true
			}
		}
	}
	for _, name := range slices.Concat(keys(handlers), keys(programs), keys(wrappers), keys(transfers), keys(interpreters), keys(setups)) {
		known[name] = true
	}
	for verb := range gitHandlers {
		known["git "+verb] = true
	}
	delete(known, "git")
	for _, name := range slices.Concat(keys(known), keys(listed)) {
		if listed[name] != known[name] {
			t.Errorf("%s: in docs/action.md %v, in the tables %v", name, listed[name], known[name])
		}
	}
}

func keys[T any](table map[string]T) []string { return slices.Sorted(maps.Keys(table)) }
