package connect

import "strings"

// excluded is a line of .git/info/exclude, which keeps a file of this machine's out of commits and of `git stash -u`.
type excluded string

func (e excluded) lines() string { return "# added by basisd connect\n/" + string(e) + "\n" }

func (e excluded) add(text string) (string, error) {
	switch {
	case strings.Contains(text, "/"+string(e)):
		return text, nil
	case text != "" && !strings.HasSuffix(text, "\n"):
		text += "\n"
	}
	return text + e.lines(), nil
}

func (e excluded) remove(text string) (string, error) {
	return strings.Replace(text, e.lines(), "", 1), nil
}
