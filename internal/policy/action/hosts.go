package action

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// url.Parse would refuse an address that has a ${VAR} for its host, port or password.
	hostPart = regexp.MustCompile(`^(?:[^/?#]*//)?(?:[^/?#]*@)?(\[[^\]]*\]|[^:/?#]*)`)
	hostText = regexp.MustCompile(`\$\{?\w+\}?|[^$]+`)
)

// contact lists the host of an address, whose scheme may be missing. A ${VAR} in it stays as it is written.
func (a *Action) contact(address string) {
	host := hostText.ReplaceAllStringFunc(hostPart.FindStringSubmatch(address)[1], func(text string) string {
		if strings.HasPrefix(text, "$") {
			return text
		}
		return strings.ToLower(text)
	})
	if host = strings.TrimSuffix(strings.Trim(host, "[]"), "."); host != "" && !slices.Contains(a.Hosts, host) {
		a.Hosts = append(a.Hosts, host)
	}
}

// contactWord lists the host in an argument, unless a command's output or a placeholder stands for it.
func (t *tracer) contactWord(address word) {
	if address.known() || !address.adrift || !strings.ContainsAny(address.text[:address.tail], "(`") && address.files == nil {
		if !address.implied && t.within(len(t.Hosts)+1, maxHosts) {
			t.contact(address.text)
		}
	}
}

func isURL(w word) bool {
	scheme, _, ok := strings.Cut(w.text, "://")
	return ok && !strings.ContainsAny(scheme, " /=?'\"")
}

// addresses says which of a program's operands name hosts.
type addresses uint8

const (
	firstOperand addresses = iota + 1
	everyOperand           // or only the URLs, if there are any
	databaseURLs           // URLs, and text such as "host=db port=5432"
)

func (t *tracer) contactAll(p program, opts options, operands []word) {
	for _, value := range opts.values(p.hosts) {
		if !strings.HasPrefix(value.text, "/") { // a socket's folder
			t.contactWord(value)
		}
	}
	switch p.addresses {
	case firstOperand:
		if len(operands) > 0 && !opts.has(p.listens) {
			t.contactWord(operands[0])
		}
	case everyOperand:
		urls := slices.ContainsFunc(operands, isURL)
		for _, operand := range operands {
			if strings.HasPrefix(operand.text, "file://") {
				t.touch(operand.from(len("file://")), read)
			} else if !urls || isURL(operand) {
				t.contactWord(operand)
			}
		}
	case databaseURLs:
		for _, arg := range append(opts.values("-d --dbname --uri --url"), operands...) {
			if isURL(arg) {
				t.contactWord(arg)
				continue
			}
			for setting := range strings.FieldsSeq(arg.text) {
				if host, ok := strings.CutPrefix(setting, "host="); ok {
					t.contactWord(word{text: host})
				}
			}
		}
	}
	if v := t.vars.find(p.hostVariable); v != nil && v.exported && !opts.has(p.hosts) {
		t.contactWord(t.value(v.name))
	}
}
