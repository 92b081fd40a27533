package secret

import "strings"

// format is one issuer's tokens: a prefix, and then a body.
type format struct {
	kind     string
	prefixes string // with spaces between
	body     alphabet
	length   int // of the body, at least
	shape    shape
}

type shape int

const (
	open     shape = iota // the body may be longer, as issuers do lengthen them
	exact                 // it may not, since ordinary text can have this prefix
	labelled              // the prefix is only the name of a setting, whose value is the body
)

var formats = []format{
	{"github-token", "ghp_ gho_ ghu_ ghs_ ghr_", alnum, 30, open},
	{"github-token", "github_pat_", word, 40, open},
	{"gitlab-token", "glpat- gldt- glrt- glptt- glcbt- gloas- glagent- glsoat- glft-", dotted, 20, open},
	{"aws-access-key", "AKIA ASIA", capitals, 16, exact},
	{"aws-secret-key", "aws_secret_access_key AWS_SECRET_ACCESS_KEY SecretAccessKey secretAccessKey", base64, 40, labelled},
	{"aws-session-token", "aws_session_token AWS_SESSION_TOKEN SessionToken", base64, 100, labelled},
	{"azure-key", "AccountKey SharedAccessKey", base64, 43, labelled},
	{"google-api-key", "AIza", urlSafe, 35, exact},
	{"google-token", "ya29.", dotted, 40, open},
	{"google-client-secret", "GOCSPX-", urlSafe, 24, open},
	{"anthropic-key", "sk-ant-", urlSafe, 30, open},
	{"openai-key", "sk-proj- sk-svcacct- sk-admin-", urlSafe, 30, open},
	{"openrouter-key", "sk-or-v1-", alnum, 40, open},
	{"api-key", "sk-", alnum, 32, open},
	{"groq-key", "gsk_", alnum, 48, open},
	{"xai-key", "xai-", alnum, 60, open},
	{"huggingface-token", "hf_", alnum, 34, exact},
	{"slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", urlSafe, 20, open},
	{"slack-webhook", "hooks.slack.com/services/", pathSafe, 40, open},
	{"stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_", alnum, 20, open},
	{"stripe-webhook-secret", "whsec_", base64, 30, open},
	{"npm-token", "npm_", alnum, 36, exact},
	{"pypi-token", "pypi-AgE", urlSafe, 50, open},
	{"rubygems-key", "rubygems_", hex, 48, exact},
	{"docker-token", "dckr_pat_ dckr_oat_", urlSafe, 24, open},
	{"sendgrid-key", "SG.", dotted, 66, exact},
	{"digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", hex, 64, exact},
	{"shopify-token", "shpat_ shpca_ shppa_ shpss_", hex, 32, open},
	{"vault-token", "hvs. hvb.", urlSafe, 24, open},
	{"databricks-token", "dapi", hex, 32, exact},
	{"atlassian-token", "ATATT3", alphabetOf(digits + upperCase + lowerCase + "_-="), 60, open},
	{"linear-key", "lin_api_", alnum, 40, open},
	{"notion-token", "ntn_", alnum, 40, open},
	{"grafana-token", "glsa_", word, 40, open},
	{"sentry-token", "sntryu_", hex, 64, open},
	{"supabase-key", "sbp_ sb_secret_", urlSafe, 30, open},
	{"tailscale-key", "tskey-", urlSafe, 30, open},
	{"age-key", "AGE-SECRET-KEY-1", capitals, 58, exact},
}

func (f format) read(found []match, text string, start, body int) []match {
	if f.shape == labelled {
		if start = len(text) - len(strings.TrimLeft(text[body:], "\"'\\ \t:=>|")); start == body {
			return found
		}
		body = start
	} else if !startsWord(text, start) {
		return found
	}
	// No byte is read twice in a long run of prefixes: a failure reads little, and what follows a success is skipped.
	end := body + f.length
	if end > len(text) || !f.body.spells(text[body:end]) || isPhrase(text[body:end]) || covered(found, start, end) {
		return found
	}
	if f.shape != exact {
		end = body + max(f.length, len(strings.TrimRight(text[body:f.body.skip(text, end)], ".")))
	}
	if !endsWord(text, end) || f.shape == labelled && isName(text[body:end]) || isSample(text[body:end]) {
		return found
	}
	return append(found, match{start, end, f.kind})
}

// covered reports whether the last secret has all from start to end in it.
func covered(found []match, start, end int) bool {
	last := len(found) - 1
	return last >= 0 && found[last].start <= start && end <= found[last].end
}

// isPhrase reports whether text is words of one case, such as your-token-here.
func isPhrase(text string) bool {
	return strings.ContainsAny(text, "-_.") && !strings.ContainsAny(text, digits) &&
		(!strings.ContainsAny(text, upperCase) || !strings.ContainsAny(text, lowerCase))
}

// isSample reports whether a token's body is one that manuals show: all x, or marked as AWS marks its own.
func isSample(text string) bool {
	return strings.Trim(text, "xX") == "" || strings.HasSuffix(strings.TrimSuffix(text, "KEY"), "EXAMPLE")
}

// isName reports whether text could be a variable's name in camel case.
func isName(text string) bool {
	humps := 0
	for _, c := range []byte(text) {
		if 'A' <= c && c <= 'Z' {
			humps++
		}
	}
	return !strings.ContainsAny(text, digits+"+/=") && humps > 0 && humps < len(text)/4
}

// readJWT reads a signed JSON Web Token, from the dot before its claims. They start with {", as its header does.
func readJWT(found []match, text string, dot, claims int) []match {
	run := dot
	for run > 0 && urlSafe.has(text[run-1]) {
		run--
	}
	header, signature := strings.Index(text[run:dot], "eyJ"), urlSafe.skip(text, claims)
	if header < 0 || !strings.HasPrefix(text[signature:], ".") {
		return found
	}
	if end := urlSafe.skip(text, signature+1); end-signature > 16 {
		return append(found, match{run + header, end, "jwt"})
	}
	return found
}

// readURL reads the password of scheme://user:password@host.
func readURL(found []match, text string, _, start int) []match {
	end := start
	for end < len(text) && text[end] > ' ' && strings.IndexByte("/?\"`<>|\\", text[end]) < 0 {
		end++
	}
	at := strings.LastIndexByte(text[start:end], '@')
	if at < 0 || strings.HasPrefix(text[start+at:], "@sha256:") { // an image's tag and digest
		return found
	}
	user, password, _ := strings.Cut(text[start:start+at], ":")
	afterPort := strings.TrimLeft(password, digits)
	// The address may have ended before the @, as in http://host:80,me@example.com.
	ended := strings.ContainsAny(user, ",;'[]#") || afterPort != password && strings.IndexAny(afterPort, ",;')]") == 0
	if ended || password == user || isPlaceholder(password) {
		return found
	}
	return append(found, match{start + len(user) + 1, start + at, "url-password"})
}

// isPlaceholder reports whether text only shows where a secret would go.
func isPlaceholder(text string) bool {
	lower := strings.ToLower(text)
	switch strings.Trim(lower, "x*.…") {
	case "", "password", "passwd", "pass", "pwd", "pw", "token", "changeme", "change-me", "change_me", "%s", "%v", "%q":
		return true
	}
	for _, pair := range []string{"{}", "<>", "[]", "()", "%%", "''"} {
		if text[0] == pair[0] && text[len(text)-1] == pair[1] {
			return true
		}
	}
	for _, mark := range []string{"${", "{{", "#{", "your-", "your_", "yourpass", maskStart} {
		if strings.Contains(lower, mark) {
			return true
		}
	}
	if strings.HasPrefix(text, "$(") || strings.HasPrefix(text, "%(") { // further in, a generated key may well have these
		return true
	}
	return text[0] == '$' && word.spells(text[1:]) && (!strings.ContainsAny(text, digits) || !strings.ContainsAny(text, lowerCase))
}
