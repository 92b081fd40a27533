package secret

import (
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/text/rawjson"
)

// value is a secret from a .env file.
type value struct{ name, text string }

// A value that is shorter than this could be part of an ordinary word or number.
const distinctLength = 12

func (v value) read(found []match, text string, start, end int) []match {
	if len(v.text) < distinctLength && (alnum.has(v.text[0]) && !startsWord(text, start) || !endsWord(text, end)) {
		return found
	}
	return append(found, match{start, end, v.name})
}

// valuesIn returns the secrets of a .env file, each as it is and as programs escape it.
func valuesIn(file string) (values []value) {
	for name, setting := range settings(file) {
		for _, text := range secretsOf(name, setting) {
			forHTML, _ := json.Marshal(text)
			for _, spelling := range slices.Compact([]string{text, inner(rawjson.Must(text)), inner(forHTML), url.QueryEscape(text)}) {
				values = append(values, value{name, spelling})
			}
		}
	}
	return values
}

func inner(quoted []byte) string { return string(quoted[1 : len(quoted)-1]) }

// secretsOf returns the parts of a setting that are secret. Most settings are not, and to mask them would garble what an agent reads.
func secretsOf(name, setting string) (parts []string) {
	if strings.Contains(setting, armour+"BEGIN") && !strings.Contains(setting, "PRIVATE KEY") { // a certificate, or a public key
		return nil
	}
	for line := range strings.Lines(setting) { // output may have something between them, such as their numbers
		line = strings.TrimSpace(line)
		if u, err := url.Parse(strings.TrimPrefix(line, "jdbc:")); err == nil && u.Host != "" {
			parts = append(parts, secretsOfURL(name, u)...)
			if _, has := u.User.Password(); has && strings.Contains(u.Path+u.Fragment, "@") { // it may go on, as in p@ss/word@host
				parts = append(parts, secretsOf("password", passwordIn(line))...)
			}
			continue
		}
		if password := passwordIn(line); isSecret("password", password) {
			parts = append(parts, password)
		}
		if isSecret(name, line) && (len(line) == len(setting) || !strings.HasPrefix(line, `"`) || isRandom(line)) {
			parts = append(parts, line)
		}
	}
	return parts
}

// passwordIn reads an address that url.Parse cannot: one with a bare / or # in its password, or MySQL's user:password@tcp(host).
func passwordIn(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	} else if !strings.Contains(address, "@tcp(") {
		return ""
	}
	_, password, _ := strings.Cut(address[:max(0, strings.LastIndexByte(address, '@'))], ":")
	return password
}

func secretsOfURL(name string, u *url.URL) []string {
	password, _ := u.User.Password()
	user, userIs := u.User.Username(), ""
	if len(user) >= 32 && hex.spells(user) { // as in Sentry's DSN
		userIs = "token"
	}
	parts := slices.Concat(secretsOf("password", password), secretsOf(userIs, user))
	for key, values := range u.Query() {
		parts = append(parts, secretsOf(key, values[0])...)
	}
	if hasAny(wordsOf(name), "webhook hook secret token") {
		parts = append(parts, secretsOf("", path.Base(u.Path))...)
	}
	return parts
}

// The words of a setting's name that say what it holds.
const (
	publicWords = "public publishable"
	aboutWords  = "file path dir url uri host port name user username email type method mode provider algorithm alg header prefix " +
		"ttl expiry expires expiration lifetime timeout length size issuer audience domain region enabled required " +
		"id ids sha hash commit revision digest version tag bucket model image hasher encoder scheme strategy backend driver policy"
	secretEndings = "secret secrets token tokens password passwords passwd passphrase apikey credential credentials"
	keyWords      = "auth private api access signing encryption master license"
)

// ordinaryValues are so common in code and output that a mask would do harm, and hide nothing.
const ordinaryValues = "development production staging testing localhost disabled enabled required optional undefined default " +
	"postgres postgresql mariadb mongodb rabbitmq keycloak minioadmin example placeholder"

func isSecret(name, text string) bool {
	words := wordsOf(name)
	switch {
	case len(text) < 6, isPlaceholder(text), strings.HasPrefix(text, armour), hasAny([]string{strings.ToLower(text)}, ordinaryValues):
		return false
	case hasAny(words, publicWords), hasAny(words[max(0, len(words)-1):], aboutWords), isPath(text):
		return false
	case namesSecret(words):
		return len(text) >= 8 || strings.ContainsAny(text, digits) && strings.Trim(text, digits+".") != ""
	case hasAny(words, "key keys auth"): // which may be a cache's, or a kind of sign-in
		return len(text) >= 8 && !isPhrase(text) && strings.Trim(text, lowerCase) != ""
	}
	return isRandom(text) && !isUUID(text) && !strings.ContainsAny(text, ". ")
}

func namesSecret(words []string) bool {
	for _, w := range words {
		for ending := range strings.FieldsSeq(secretEndings) {
			if strings.HasSuffix(w, ending) { // as in PGPASSWORD
				return true
			}
		}
	}
	return hasAny(words, "pass pwd pw salt pepper") || hasAny(words, "key keys") && hasAny(words, keyWords)
}

// isRandom reports whether text has a long run that goes back and forth between digits, capitals and small letters, as names do not.
func isRandom(text string) bool {
	class := func(c byte) int { return int(c) / 32 }
	for start := 0; start < len(text); start++ {
		end, changes := base64.skip(text, start), 0
		for i := start + 1; i < end; i++ {
			if class(text[i]) != class(text[i-1]) && (class(text[i-1]) != class('A') || class(text[i]) != class('a')) && text[i] != '/' {
				changes++
			}
		}
		if end-start >= distinctLength && changes >= max(4, (end-start)/4) {
			return true
		}
		start = end
	}
	return false
}

func isUUID(text string) bool {
	return len(text) == 36 && strings.Count(text, "-") == 4 && hex.spells(strings.ReplaceAll(text, "-", ""))
}

func isPath(text string) bool {
	for _, start := range []string{"./", "../", "~/", `C:\`} {
		if strings.HasPrefix(text, start) {
			return true
		}
	}
	return text[0] == '/' && (!base64.spells(text) || !isRandom(text)) ||
		hasAny([]string{path.Ext(text)}, ".json .pem .key .crt .p8 .p12 .jks .txt .yaml .yml")
}

// wordsOf splits a name, in snake or camel case, into words in lower case.
func wordsOf(name string) []string {
	var b []byte
	for i, c := range []byte(name) {
		if i > 0 && 'A' <= c && c <= 'Z' && 'a' <= name[i-1] && name[i-1] <= 'z' {
			b = append(b, '_')
		}
		b = append(b, c)
	}
	return strings.FieldsFunc(strings.ToLower(string(b)), func(r rune) bool { return r < 'a' || r > 'z' })
}

func hasAny(words []string, list string) bool {
	for listed := range strings.FieldsSeq(list) {
		if slices.Contains(words, listed) {
			return true
		}
	}
	return false
}
