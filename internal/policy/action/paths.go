package action

import (
	"path"
	"strings"

	"github.com/basisd/basisd/internal/config/folders"
	"github.com/basisd/basisd/internal/config/repo"
)

// use is what is done to a file.
type use uint8

const (
	read use = 1 << iota
	write
	itself   // to a link, and not to what it points at
	whole    // to all that is in it
	checkout // to a worktree as such, and not to the file that every worktree has

	unlink = write | itself
	remove = unlink | whole
)

// What the kernel allows in one path.
const (
	maxLinks = 40
	maxPath  = 4096
)

type listing struct {
	path string
	how  use
}

func (t *tracer) touchAll(args []word, how use) {
	for _, arg := range args {
		if arg.text != "-" {
			t.touch(arg, how)
		}
	}
}

// touch lists the files that an argument names.
func (t *tracer) touch(arg word, how use) {
	if t.remote || how == 0 {
		return
	}
	files := t.matches(arg)
	for _, file := range arg.files {
		if file.search != nil && file.search.worthListing(how) {
			files = append(files, t.nearTop(file.search)...)
		}
	}
	if how&whole != 0 && arg.pattern != "" { // so that a rule can tell rm -r * from a choice of files
		files = append(files, word{text: arg.text})
	}
	if how&whole != 0 && arg.origin != "" {
		files = append(files, word{text: arg.origin})
	}
	for _, file := range files {
		if file.text == "" || file.text == "/dev/null" || isStream(file) {
			continue
		}
		if !t.spend(len(t.dir.text) + len(file.text)) {
			return
		}
		name := t.locate(file.under(t.dir), how)
		if how&unlink == unlink {
			delete(t.made, name)
		}
		t.list(&t.Reads, name, how&read)
		t.list(&t.Writes, name, how&write)
		t.list(&t.Removes, name, how&whole)
	}
}

func (t *tracer) list(paths *[]string, name string, how use) {
	if how == 0 || t.listed[listing{name, how}] {
		return
	}
	if t.listed == nil {
		t.listed = map[listing]bool{}
	}
	t.listed[listing{name, how}] = true
	*paths = append(*paths, name)
}

// isStream reports whether w names an open descriptor or a terminal, and so no file.
func isStream(w word) bool {
	device, ok := strings.CutPrefix(w.text, "/dev/")
	return w.pipe || ok && names("stdin stdout stderr tty fd/").has(strings.TrimRight(device, "0123456789"))
}

// locate returns a path as an action has it.
func (t *tracer) locate(file word, how use) string {
	if file.adrift {
		return file.text
	}
	// Cleaning must stop at the first unknown, or a/$X/.. would pass for a.
	certain, rest := file.text, ""
	if at := strings.IndexAny(certain, "$`"); at >= 0 && !file.known() {
		at = strings.LastIndexByte(certain[:at], '/') + 1
		certain, rest = certain[:at], certain[at:]
	}
	name := t.resolve(certain, how&itself == 0)
	if how&checkout == 0 {
		name = t.inOwnCheckout(name)
	}
	if rest != "" {
		name = strings.TrimSuffix(name, "/") + "/" + rest
	}
	if name == t.root {
		return "."
	}
	return strings.TrimPrefix(name, strings.TrimSuffix(t.root, "/")+"/")
}

// inOwnCheckout moves a path in another worktree of the repository to the same
// place in the root's, so that one rule holds for a file wherever it is checked out.
func (t *tracer) inOwnCheckout(name string) string {
	if t.private {
		return name
	}
	if t.checkouts == nil {
		own, _ := repo.Of(t.root)
		t.checkouts = append([]string{own.Top}, own.Others()...)
	}
	nearest := ""
	for _, top := range t.checkouts {
		if len(top) > len(nearest) && folders.Holds(top, name) {
			nearest = top
		}
	}
	if nearest == "" {
		return name
	}
	return path.Join(t.checkouts[0], name[len(nearest):])
}

// resolve follows the links in an absolute path. Unlike filepath.EvalSymlinks, it goes on where nothing exists yet.
func (t *tracer) resolve(name string, followLast bool) string {
	done, todo := "/", name
	if inside, ok := strings.CutPrefix(name, t.root+"/"); ok {
		done, todo = path.Clean(t.root), inside
	}
	for links := 0; todo != ""; {
		if len(done) > maxPath || !t.look(1) {
			return path.Join(done, todo)
		}
		element, rest, more := strings.Cut(todo, "/")
		next := path.Join(done, element)
		// Links in /proc say where we are, not where the command will be.
		if (more || followLast) && links < maxLinks && !strings.HasPrefix(next, "/proc/") {
			if target, err := t.readlink(next); err == nil {
				links++
				if todo = target + "/" + rest; path.IsAbs(target) {
					done = "/"
				}
				continue
			}
		}
		done, todo = next, rest
	}
	return done
}
