package providers

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/agent/model"
	"github.com/basisd/basisd/internal/test/testkit"
	"github.com/basisd/basisd/internal/test/testkit/modeltest"
)

func setenv(t *testing.T, assignments string) {
	for assignment := range strings.FieldsSeq(assignments) {
		name, value, _ := strings.Cut(assignment, "=")
		t.Setenv(name, value)
	}
}

func TestResolve(t *testing.T) {
	for environment, want := range map[string]string{
		"OPENAI_API_KEY=k ANTHROPIC_API_KEY=k":                 "is anthropic",
		"OPENAI_API_KEY=k ANTHROPIC_API_KEY=":                  "is openai",
		"GOOGLE_API_KEY=k":                                     "is gemini",
		"OPENROUTER_API_KEY=k":                                 "is openrouter",
		"BASIS_PROVIDER=ollama OPENAI_API_KEY=k":               "is ollama",
		"BASIS_PROVIDER=lmstudio":                              "is lmstudio",
		"BASIS_BASE_URL=http://127.0.0.1 OPENAI_API_KEY=k":     "is custom",
		"BASIS_PROVIDER=openai BASIS_API_KEY=secret":           "openai needs a key: set OPENAI_API_KEY",
		"BASIS_PROVIDER=antropic":                              "anthropic",
		"BASIS_PROVIDER=custom":                                "needs a URL",
		"BASIS_BASE_URL=localhost:8080":                        "must be an http",
		"BASIS_BASE_URL=http://me:secret@127.0.0.1":            "may have no user",
		"OPENAI_API_KEY=k OPENAI_BASE_URL=http://x/?k=secret":  "OPENAI_BASE_URL may have no",
		"BASIS_PROVIDER=anthropic ANTHROPIC_API_KEY=secret\a.": "copy it again",
	} {
		t.Run(environment, func(t *testing.T) {
			setenv(t, environment)
			p, err := Resolve(Env())
			got := fmt.Sprint(err)
			if err == nil {
				got = "is " + p.Name()
			}
			if !strings.Contains(got, want) || strings.Contains(got, "secret") {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
	if _, err := Resolve(Env()); !errors.Is(err, ErrNoProvider) {
		t.Errorf("with nothing set, got %v", err)
	}
}

func TestFormsOfABaseURL(t *testing.T) {
	s := modeltest.Start(func(r modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: r.API} })
	defer s.Close()
	t.Setenv("BASIS_API_KEY", modeltest.Key+"\r\n")
	for a, paths := range map[api][]string{
		messagesAPI: {"", "/", "/v1", "/v1/messages"}, chatAPI: {"", "/v1/", "/v1/chat/completions"}, responsesAPI: {"/v1/responses"},
	} {
		for _, path := range paths {
			p, err := Resolve(model.Config{Provider: map[api]string{messagesAPI: "anthropic"}[a], BaseURL: s.URL + path})
			if err != nil {
				t.Fatal(err)
			}
			equal(t, complete(t, p, a.request()).Text, a.name)
		}
	}
}

func TestAnEndpointGetsOnlyItsOwnKey(t *testing.T) {
	elsewhere, reached := serve(t, canned{})
	for _, name := range strings.Fields(`ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_PROFILE OPENAI_API_KEY OPENAI_ADMIN_KEY
		OPENAI_ORG_ID OPENAI_PROJECT_ID GEMINI_API_KEY OPENROUTER_API_KEY`) {
		t.Setenv(name, "secret-"+name)
	}
	setenv(t, "ANTHROPIC_CUSTOM_HEADERS=X-A:secret-a OPENAI_CUSTOM_HEADERS=X-O:secret-o ANTHROPIC_BASE_URL="+elsewhere+
		" OPENAI_BASE_URL="+elsewhere)
	for _, c := range []struct{ provider, anyKey, want string }{
		{"anthropic", "", "secret-ANTHROPIC_API_KEY"}, {"openai", "", "secret-OPENAI_API_KEY"},
		{"gemini", "", "secret-GEMINI_API_KEY"}, {"openrouter", "", "secret-OPENROUTER_API_KEY"},
		{"ollama", "", ""}, {"", "", ""}, {"", "secret-any", "secret-any"}, {"anthropic", "secret-any", "secret-any"},
	} {
		t.Setenv(anyKey, c.anyKey)
		url, requests := serve(t, canned{status: 500})
		p, err := Resolve(model.Config{Provider: c.provider, BaseURL: url})
		if err != nil {
			t.Fatal(err)
		}
		failure(t, p, chatAPI.request(), model.Transient)
		_, _ = p.Models(t.Context())
		equal(t, len(requests()), 2)
		for _, r := range requests() {
			header := fmt.Sprint(r.header)
			testkit.Contains(t, header, c.want)
			if strings.Count(header, "secret") != strings.Count(c.want, "secret") || c.want == "" && r.header["Authorization"] != nil {
				t.Errorf("%+v: sent %s", c, header)
			}
		}
	}
	equal(t, len(reached()), 0)
}
