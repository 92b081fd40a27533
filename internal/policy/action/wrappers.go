package action

// The runners of package managers.
var (
	node = wrapper{
		valued: "-p -c -w -C -F --package --call --workspace --filter --dir --cwd --prefix",
		flags:  "-y -q -r -s --yes --no --no-install --quiet --silent --recursive --parallel --bun --workspaces --if-present",
		text:   "-c --call", chdir: "-C --dir --cwd", packages: true,
	}
	// These run a package's program by its name alone.
	pnpm = wrapper{valued: "-C -F --filter --dir --cwd", flags: node.flags + " -w", chdir: node.chdir, own: managerVerbs}
	uv   = wrapper{
		valued: "-p -w --python --with --with-requirements --from --extra --group --project --directory --package --env-file --spec",
		flags:  "-m -q -v --frozen --locked --no-sync --no-project --no-dev --all-extras --isolated --quiet --active", chdir: "--directory",
		packages: true,
	}
	conda = wrapper{valued: "-n -p --name --prefix --cwd", flags: "--no-capture-output --live-stream", chdir: "--cwd"}
	mise  = wrapper{valued: "-c -C -j --command --cd", after: "--", text: "-c --command", chdir: "-C --cd"}
	nix   = wrapper{after: "-c --command"}
	env   = wrapper{
		valued: "-u -C -S -P -a --unset --chdir --split-string", flags: "-i -0 -v --ignore-environment",
		chdir: "-C --chdir", text: "-S --split-string", unsets: "-u --unset", clears: "-i --ignore-environment", assigns: true,
	}
	dotenv  = wrapper{valued: "-e -f -v -p --file --env-file", flags: "-o --override --overload --no-override", sets: "-v"}
	timeout = wrapper{valued: "-k -s --kill-after --signal", flags: "-v --foreground --preserve-status", skip: 1}
)

const managerVerbs names = "add audit bin build cache config create dedupe deploy dev env fetch global help i import info init install " +
	"licenses link lint list login logout ls node outdated pack patch plugin pm prune publish rb rebuild remove rm root set setup " +
	"start store t test un uninstall unlink up update upgrade version watch why workspaces"

// Those that run a command elsewhere.
var (
	dockerExec = wrapper{
		valued: "-e -u -w --env --env-file --user --workdir --detach-keys --index", sets: "-e --env", skip: 1, remote: true,
		flags: "-d -i -t -T --detach --interactive --tty --no-tty --no-TTY --privileged",
	}
	dockerRun = wrapper{
		valued: dockerExec.valued + " -a -c -h -l -m -p -v --name --volume --volumes-from --mount --publish --network --net --entrypoint " +
			"--platform --pull --restart --hostname --label --memory --cpus --gpus --add-host --cap-add --cap-drop --device --dns " +
			"--link --log-driver --log-opt --security-opt --shm-size --tmpfs --ulimit --pid --ipc --userns --group-add --expose " +
			"--health-cmd --health-interval --health-retries --health-timeout --runtime --sysctl --pod",
		flags: dockerExec.flags + " -P -q --rm --init --read-only --no-deps --build --service-ports --remove-orphans --publish-all",
		sets:  dockerExec.sets, program: "--entrypoint", skip: 1, remote: true,
	}
	kubectl = wrapper{after: "--", remote: true}
)

// wrappers has the programs that run the command in their arguments, by name or by name and subcommand.
var wrappers = map[string]wrapper{
	"npx": node, "bunx": node, "pnpx": node, "npm exec": node, "npm x": node, "bun x": node,
	"pnpm exec": node, "pnpm dlx": node, "yarn exec": node, "yarn dlx": node, "pnpm": pnpm, "yarn": pnpm, "yarn run": pnpm,
	"yarn workspace": {skip: 1, own: managerVerbs},
	"uvx":            uv, "uv run": uv, "uv tool run": uv, "pipx run": uv, "poetry run": uv, "pipenv run": uv, "pdm run": uv,
	"hatch run": uv, "rye run": uv, "pixi run": {valued: "-e --environment --manifest-path"},
	"conda run": conda, "mamba run": conda, "micromamba run": conda, "mise exec": mise, "mise x": mise,
	"bundle exec": {}, "spring": {}, "asdf exec": {}, "pyenv exec": {}, "rbenv exec": {}, "composer exec": {}, "corepack": {packages: true},
	"nix develop": nix, "nix shell": nix, "nix-shell": {valued: "--run --command", text: "--run --command", after: "--"},

	"env": env, "cross-env": {assigns: true}, "cross-env-shell": {assigns: true, joins: true},
	"dotenv": dotenv, "dotenv run": dotenv, "dotenvx run": dotenv, "direnv exec": {skip: 1},
	"aws-vault exec": {valued: "-d -t --duration --region --mfa-token --prompt --backend", flags: "-n --no-session", skip: 1, mixed: true},
	"op run":         {valued: "--env-file --account", flags: "--no-masking"},
	"doppler run":    {valued: "-p -c --project --config --command", text: "--command"},

	"git submodule foreach": {flags: "-q --quiet --recursive", joins: true},
	"git rebase":            {valued: "-x --exec", text: "-x --exec", after: "--"},
	"git bisect run":        {},

	"builtin":    {builtin: true},
	"busybox":    {},
	"caffeinate": {valued: "-t -w", flags: "-d -i -m -s -u"},
	"chrt":       {skip: 1, inert: "-p", flags: "-b -f -i -o -r"},
	"command":    {inert: "-v -V", flags: "-p -v -V", builtin: true},
	"doas":       {valued: "-u -C", flags: "-n -s", shell: "-s"},
	"exec":       {valued: "-a", flags: "-c -l"},
	"flock":      {valued: "-w -E -c --timeout --command", flags: "-n -s -x -o -u --nonblock", text: "-c --command", skip: 1, mixed: true},
	"ionice":     {valued: "-c -n --class --classdata", flags: "-t", inert: "-p"},
	"nice":       {valued: "-n --adjustment", flags: "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9"},
	"nohup":      {},
	"setsid":     {flags: "-c -f -w"},
	"shx":        {},
	"sshpass":    {valued: "-p -f -d -P", flags: "-e"},
	"stdbuf":     {valued: "-i -o -e --input --output --error"},
	"strace":     {valued: "-e -o -p -s -u -E -P", flags: "-c -f -t -T -v -y"},
	"sudo": {
		valued: "-u -g -h -p -r -t -C -D -R -T -U --user --group --chdir", chdir: "-D --chdir", inert: "-l", shell: "-s -i", assigns: true,
		flags: "-A -b -E -H -i -k -l -n -P -s -S --preserve-env --non-interactive --login", keeps: "-E --preserve-env",
	},
	"taskset": {skip: 1, inert: "-p", flags: "-a -c"},
	"time":    {valued: "-f -o --format --output", flags: "-a -l -p -v"},
	"timeout": timeout, "gtimeout": timeout,
	"watch":    {valued: "-n --interval", flags: "-b -c -d -e -g -t -x --exec", joins: true},
	"xvfb-run": {valued: "-e -f -n -s -w --server-args", flags: "-a --auto-servernum"},

	"docker exec": dockerExec, "docker container exec": dockerExec, "docker compose exec": dockerExec, "docker-compose exec": dockerExec,
	"docker run": dockerRun, "docker container run": dockerRun, "docker compose run": dockerRun, "docker-compose run": dockerRun,
	"podman exec": dockerExec, "podman compose exec": dockerExec, "podman run": dockerRun, "podman compose run": dockerRun,
	"kubectl exec": kubectl, "kubectl run": kubectl, "kubectl debug": kubectl, "oc exec": kubectl,
	"heroku run":         {valued: "-a -r -s -e --app --remote --size --env", flags: "-x --exit-code --no-tty", joins: true, remote: true},
	"vagrant ssh":        {valued: "-c --command", text: "-c --command", after: "--", remote: true},
	"fly ssh console":    {valued: "-C --command", text: "-C --command", after: "--", remote: true},
	"gcloud compute ssh": {valued: "--command", text: "--command", after: "--", remote: true},
}
