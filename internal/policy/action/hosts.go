package action

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// url.Parse would refuse an address that has a ${VAR} for its host, port or password.
	hostPart = regexp.MustCompile(`^(?:[^/?#]*//)?(?:[^/?#]*@)?(\[[^\]]*\]|[^:/?#]*)`)
	hostText = regexp.MustCompile(`\$\{\w+\}|[^$]+`)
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
