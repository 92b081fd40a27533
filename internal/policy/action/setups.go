package action

// setups are the commands that print shell text to set up a tool, by program. Any program's "completion" does too.
var setups = map[string]names{
	"ssh-agent": "", "dircolors": "", "keychain": "", "lesspipe": "", "dbus-launch": "", "register-python-argcomplete": "",
	"pyenv": "init virtualenv-init", "rbenv": "init", "nodenv": "init", "goenv": "init", "jenv": "init", "plenv": "init",
	"direnv": "hook export", "brew": "shellenv", "mise": "activate env", "rtx": "activate env", "fnm": "env", "opam": "env config",
	"conda": "shell.bash shell.zsh shell.posix", "mamba": "shell", "micromamba": "shell", "pixi": "shell-hook", "devbox": "shellenv",
	"starship": "init", "zoxide": "init", "atuin": "init", "fzf": "--bash --zsh", "luarocks": "path", "go": "env",
	"minikube": "docker-env podman-env", "docker-machine": "env", "poetry": "env", "pdm": "venv", "nix": "print-dev-env",
	"op": "signin", "aws": "configure", "asdf": "direnv", "uv": "generate-shell-completion",
}

func isSetup(name string, args []word) bool {
	verbs, listed := setups[name]
	if _, handlesFiles := programs[name]; handlesFiles {
		return false
	}
	if len(args) > 0 && names("completion completions --completion --completions").has(args[0].text) {
		return true
	}
	for i, arg := range args {
		if verbs.has(arg.text) {
			return true
		}
		if !isOption(arg) && (i == 0 || !isOption(args[i-1])) { // another verb, or a program for ssh-agent to run
			return listed && verbs == "" && name != "ssh-agent" && name != "dbus-launch"
		}
	}
	return listed && verbs == ""
}
