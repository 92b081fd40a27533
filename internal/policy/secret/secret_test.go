package secret

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/text/rawjson"
	"github.com/basisd/basisd/tool"
)

var (
	plain  = newScanner(nil, nil)
	github = "ghp_" + body(36)
)

const githubMask = "[redacted:github-token]"

func body(n int) string { return strings.Repeat("A1B2C3D4", 20)[:n] }

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestEveryFormatInEverySetting(t *testing.T) {
	for _, f := range formats {
		for prefix := range strings.FieldsSeq(f.prefixes) {
			token, mask := prefix+body(f.length), maskStart+f.kind+"]"
			if f.shape == labelled {
				token, mask = prefix+` = "`+body(f.length), prefix+` = "`+mask
			}
			for _, around := range []string{
				"%s", "A=%s\r\n", `"%s",`, "It is %s.", "-%s", `a\n%s\n`, "?t%%3D%s&", "\x1b[1;32m%s\x1b[0m", "é%sé", "https://%s@host",
			} {
				want(t, plain.Mask(fmt.Sprintf(around, token)), fmt.Sprintf(around, mask))
			}
			want(t, plain.Mask(token[:len(token)-1]), token[:len(token)-1])
		}
	}
}

func TestPasswordsAndWebTokens(t *testing.T) {
	for text, masked := range map[string]string{
		"postgres://app:" + "hunter2@db:5432/app":                          "postgres://app:[redacted:url-password]@db:5432/app",
		"redis://:" + "p@ss#1@db me@example.com":                           "redis://:[redacted:url-password]@db me@example.com",
		"https://" + github + ":x-oauth@host":                              "https://" + githubMask + ":[redacted:url-password]@host",
		"Bearer eyJ" + body(20) + ".eyJ" + body(30) + "." + body(43) + ".": "Bearer [redacted:jwt].",
	} {
		want(t, plain.Mask(text), masked)
		want(t, plain.Mask(masked), masked)
	}
}

func TestOrdinaryTextIsUntouched(t *testing.T) {
	for _, text := range []string{
		"commit 9fceb02d0ae598e95dc970b74767f19372d61af8", "123e4567-e89b-12d3-a456-426614174000",
		"sha512-" + body(86) + "==", "task-" + body(40), "xoxb-your-own-token-goes-in-here", "sk-ant-YOUR-OWN-KEY-GOES-HERE-PLEASE-NOW",
		"npm_config_registry npm_package_version hf_hub_download ASIAPACIFICREGIONALOFFICE",
		"secretAccessKey: credentialsThatTheUserHasGivenToUsEarlierOn,",
		"http://localhost:3000/@me", "ssh://git@host:22/x", "https://host:80,me@example.com", "http://[::1]:80@",
		"ghp_" + strings.Repeat("x", 36), "AKIA" + "IOSFODNN7EXAMPLE",
		"docker://go:1.26@sha256:ab",
		`{a:'https://a.example',b:'me@example.com'}`, "postgres://postgres:postgres@db", "amqp://user:password@host",
		"x://u:${PASS}@h x://u:$PASS@h x://%s:%s@h x://u:{password}@h x://u:<pw>@h x://u:****@h x://u:@h",
		`if has("-----BEGIN ` + `PRIVATE KEY-----") { parseThePrivateKeyThatTheUserGaveUsEarlier() } // then "-----END PRIVATE KEY-----"`,
		"-----BEGIN CERTIFICATE-----\n" + body(64) + "\n-----END CERTIFICATE-----",
	} {
		want(t, plain.Mask(text), text)
	}
}

func TestPrivateKeys(t *testing.T) {
	long, err := rsa.GenerateKey(rand.Reader, 2048)
	testkit.Must(t, err)
	short, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed([]byte(body(32))))
	testkit.Must(t, err)
	for _, block := range []*pem.Block{
		{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(long), Headers: map[string]string{"Proc-Type": "4,ENCRYPTED"}},
		{Type: "PRIVATE KEY", Bytes: short},
	} {
		key := string(pem.EncodeToMemory(block))
		lines := strings.Split(key, "\n")
		for i, line := range lines {
			if line != "" && base64.spells(line) {
				lines[i] = "[redacted:private-key]"
			}
		}
		for _, between := range []string{"\n", "\r\n", `\n`, `\r\n`, " ", "\n    12\t", "\nconfig/keys/Server.pem:12:", "\\n\" +\n\t\""} {
			want(t, plain.Mask(strings.ReplaceAll(key, "\n", between)), strings.Join(lines, between))
		}
		testkit.Contains(t, plain.Mask(key[:110]), "[redacted:private-key]")
	}
}

func TestJSON(t *testing.T) {
	for text, masked := range map[string]string{
		`{ "n": 1.0, "a": ["\u00e9", "x\n\u0067` + github[1:] + `"] }`: `{ "n": 1.0, "a": ["\u00e9", "x\n` + githubMask + `"] }`,
		`{"` + github + `":"x:\/\/u:s3same@h"}`:                        `{"` + githubMask + `":"x://u:[redacted:url-password]@h"}`,
		`{"SecretAccessKey": "` + body(40) + `"}`:                      `{"SecretAccessKey": "[redacted:aws-secret-key]"}`,
		`{broken ` + github + ` "\u0067` + github[1:]:                  `{broken ` + githubMask + ` "` + githubMask + `"`,
	} {
		want(t, plain.MaskJSON(text), masked)
	}
}

func TestResultKeepsItsShape(t *testing.T) {
	const shape = `{"content":[{"text":"%[1]s","type":"text"},` +
		`{"_meta":{"k":"%[1]s"},"data":"AAAA","mimeType":"image/png","type":"image"},` +
		`{"resource":{"text":"%[1]s","uri":"a:b"},"type":"resource"},%s],"structured":{"n":1.0,"t":"%[1]s"},"is_error":true}`
	blob := func(text string) string {
		return fmt.Sprintf(`{"resource":{"blob":%s,"uri":"a:b"},"type":"resource"}`, rawjson.Must([]byte(text)))
	}
	given := fmt.Sprintf(shape, github, blob(github))
	var result tool.Result
	testkit.Must(t, json.Unmarshal([]byte(given), &result))
	masked, changed := plain.MaskResult(result)
	want(t, string(rawjson.Must(masked)), fmt.Sprintf(shape, githubMask, blob(githubMask)))
	want(t, string(rawjson.Must(result)), given)
	if _, again := plain.MaskResult(masked); !changed || again {
		t.Errorf("changed: %v, and then %v", changed, again)
	}
}

func TestWhichSettingsAreSecret(t *testing.T) {
	for _, setting := range []string{
		"DB_PASSWORD=hunter2", "PGPASSWORD=swordfish", "apiKey=abcdefghij", "SECRET_KEY_BASE=open sesame now", "APP_KEY=Zm9vYmFyMTIz",
		"MAILER=k3J9xQ2mZ7pL4vB8", "TOKEN=123e4567-e89b-12d3-a456-426614174000", "JWT_SECRET=/k3J9xQ2mZ7pL4vB8+a=", "DB_PASS=a&b<c>d\\e1",
		"SECRET_KEY=k3$(j9x)q2%(mz7",
	} {
		name, text, _ := strings.Cut(setting, "=")
		s := newScanner(valuesIn(setting), nil)
		want(t, s.Mask("is "+text+"."), "is [redacted:"+name+"].")
		want(t, s.Mask(string(rawjson.Must(text))), `"[redacted:`+name+`]"`)
	}
	for _, setting := range []string{
		"DEBUG=true", "PORT=3000", "HOST=localhost", "NODE_ENV=development", "API_URL=https://api.example.com/v1", "DIR=/var/lib/app",
		"TOKEN_URL=https://a.example/oauth/token", "SECRET=./keys/a", "CREDENTIALS=account.json", "DB_PASSWORD=postgres",
		"TOKEN_TTL=86400000", "PASSWORD_HASHER=argon2id",
		"API_KEY=your-key-here", "SECRET=${OTHER}", "CACHE_KEY=user_sessions", "MODEL=Qwen2.5-Coder-32B", "APP=MyWonderfulApplication",
		"GIT_SHA=9fceb02d0ae598e95dc970b74767f19372d61af8", "TENANT=123e4567-e89b-12d3-a456-426614174000", "USE_TOKEN=false",
		"NEXT_PUBLIC_KEY=k3J9xQ2mZ7pL4vB8", "AUTH_PROVIDER=credentials", "MAX_TOKENS=100000", "FROM=me@example.com", "TZ=America/New_York",
	} {
		want(t, newScanner(valuesIn(setting), nil).Mask(setting), setting)
	}
	s := newScanner(valuesIn("DB_URL=postgres://app:hunter2@db/app?sslmode=require&token=abcd1234"), nil)
	want(t, s.Mask("hunter2 hunter22 abcd1234 app require"), "[redacted:DB_URL] hunter22 [redacted:DB_URL] app require")
}

func TestEnvFilesAsPeopleWriteThem(t *testing.T) {
	for _, file := range []string{
		"SECRET=open-sesame", "export SECRET='open-sesame' # why\n", "\ufeffSECRET = \"open-sesame\"\r\nA=b\r\n",
		"A=b\rSECRET=open-sesame\t# why",
		"A=\"unclosed\nSECRET=\"open-sesame\"\n", "# it's a note\nnonsense\n  SECRET: open-sesame  \n", "#SECRET=open-sesame\n",
		"SECRET=\"the first line\r\nopen-sesame\"\n", `SECRET="a \"first\" line\nopen-sesame"`, "A=\nSECRET=open-sesame#why",
		"\xff\xfe" + strings.Join(strings.Split("SECRET=open-sesame", ""), "\x00") + "\x00",
	} {
		if got := newScanner(valuesIn(file), nil).Mask("<open-sesame>"); got != "<[redacted:SECRET]>" {
			t.Errorf("%q: got %s", file, got)
		}
	}
}

func TestSourceFollowsTheFiles(t *testing.T) {
	dir := testkit.Dir(t, "-- .env.example --\nSECRET=an-example\n-- sub/.env --\nSECRET=far-below\n-- ../shared --\nSECRET=from-outside\n")
	testkit.Must(t, os.Symlink("../shared", dir+"/.env.shared"), syscall.Mkfifo(dir+"/.env.pipe", 0o600))
	free, jailed := &Source{Patterns: []string{`tok_\w+`, `z*`}}, &Source{Jail: dir}
	const text = "an-example far-below from-outside tok_1"
	want(t, free.Scanner(dir).Mask(text), "an-example far-below [redacted:SECRET] [redacted:pattern]")
	want(t, jailed.Scanner(dir).Mask(text), text)
	for _, name := range []string{".env", ".env.local", "prod.env"} {
		for _, value := range []string{"the-first", "and-the-second"} {
			testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte("TOKEN="+value+name), 0o600))
			testkit.Eventually(t, "a mask", func() bool { return jailed.Scanner(dir).Mask(value+name) == "[redacted:TOKEN]" })
		}
	}
}

func FuzzScanner(f *testing.F) {
	f.Add("A_SECRET='open\\'sesame'\nU=x://a:hunter2@b?key=A1b2c3d4", `{"a":"\n`+github+` x://u:hunter2@h eyJa.eyJb.`+body(20)+`"}`)
	f.Add("", "-----BEGIN "+"PRIVATE KEY-----\\n"+body(64)+"\nAA==\n-----END [redacted:a\\] AccountKey="+body(44))
	f.Fuzz(func(t *testing.T, file, text string) {
		s, done := newScanner(valuesIn(file), nil), 0
		for _, m := range s.find(text) {
			if m.start < done || m.end <= m.start || m.end > len(text) {
				t.Fatalf("%+v, after %d", m, done)
			}
			done = m.end
		}
		if masked := s.Mask(text); done == 0 && masked != text || done > 0 && FirstMask(masked) == "" {
			t.Errorf("masked as %q", masked)
		}
		if masked := s.MaskJSON(text); json.Valid([]byte(text)) && !json.Valid([]byte(masked)) {
			t.Errorf("no longer JSON: %s", masked)
		}
		if planted := text + " " + github + " "; strings.Contains(s.Mask(planted)+s.MaskJSON(planted), " "+github+" ") {
			t.Error("the text hid a token after it")
		}
	})
}

func TestPasswordsInAddressesThatAreNoURLs(t *testing.T) {
	for setting, password := range map[string]string{
		"DB_URL=postgres://app:" + "ab/cd#1234@db/app":                      "ab/cd#1234",
		"DB_URL=https://" + strings.Repeat("0123abcd", 4) + "@o1.example/1": strings.Repeat("0123abcd", 4),
		"DB_URL=app:" + "hunter2@tcp(db:3306)/app":                          "hunter2",
		"DB_URL=jdbc:postgresql://db/app?password=hunter2":                  "hunter2",
	} {
		want(t, newScanner(valuesIn(setting), nil).Mask(setting), strings.Replace(setting, password, "[redacted:DB_URL]", 1))
	}
	const cut = "redis://:" + "p@ss/w0rd@db"
	want(t, newScanner(valuesIn("URL="+cut), nil).Mask(cut), "redis://:[redacted:url-password]@db")
	want(t, newScanner(valuesIn("CONTACT=mailto:webmaster@example.com"), nil).Mask("webmaster"), "webmaster")
}

func TestALabelInXMLOrATable(t *testing.T) {
	for _, form := range []string{"<SecretAccessKey>%s</SecretAccessKey>", "| SecretAccessKey | %s |", "'SecretAccessKey' => '%s'"} {
		want(t, plain.Mask(fmt.Sprintf(form, body(40))), fmt.Sprintf(form, "[redacted:aws-secret-key]"))
	}
}

func TestSecretsInsideALongOneDoNotHaveItReadAgain(t *testing.T) {
	s, read := newScanner(valuesIn("TOKEN=hunter2"), nil), 0
	c := &s.clues[firstThree("glpat-")][0]
	inner := c.read
	c.read = func(found []match, text string, start, end int) []match {
		more := inner(found, text, start, end)
		for _, m := range more[len(found):] {
			read += m.end - m.start
		}
		return more
	}
	text := strings.Repeat("glpat-hunter2-", 100)
	if want(t, s.Mask(text), "[redacted:gitlab-token]"); read != len(text) {
		t.Errorf("it read %d bytes of %d", read, len(text))
	}
}
