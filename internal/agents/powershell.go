package agents

import "strings"

// powershellsOwn are the keywords and aliases that PowerShell runs itself, some under the
// names of Unix programs whose options they do not share, and the shells that it can hand text to.
const powershellsOwn = "ac cat cd chdir clc cli clp copy cp cpi cpp curl del dir epal epcsv erase foreach gc gci gi gp icm iex ii " +
	"ipmo irm iwr ls md mi mkdir move mp mv nal ni popd pushd r rd ren ri rm rmdir rni rnp rp sajb sal saps sc set si sl sls sp " +
	"start sv tee type wget do for function filter if switch trap try using while cmd powershell pwsh wsl"

// readsAsBash reports whether PowerShell text only starts ordinary programs with plain arguments, and so means the same in bash.
func readsAsBash(text string) bool {
	// Curly quotes quote too.
	if strings.ContainsAny(text, "$`\\(){}[]@,<#%") || strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		return false
	}
	for _, command := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(";|&\r\n", r) }) {
		words := strings.Fields(command)
		if len(words) == 0 {
			continue
		}
		// A cmdlet has a hyphen, and a name in capitals or with .exe would pass a rule on the usual one.
		if strings.Trim(words[0], "abcdefghijklmnopqrstuvwxyz0123456789") != "" || oneOf(powershellsOwn, words[0]) {
			return false
		}
	}
	return true
}
