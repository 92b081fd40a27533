//go:build interop

package interop

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/basisd/basisd/internal/test/testkit"
)

// seen is the inspector's result, or its error.
type seen struct {
	Result object
	Error  struct{ Message string }
}

func TestTheInspectorSeesServerEverythingThroughBasisd(t *testing.T) {
	const denied = "demo://resource/static/document/startup.md"
	u := newUser(t)
	address := u.bridge(t, `-- .basis/hooks.yaml --
{schema: 1, hooks: [{name: private, tools: [mcp__real__resources.read], when: 'input.uri == "`+denied+`"', reason: Not that one.}]}
`, map[string]string{"real": everythingOnStdio(t)})
	direct := u.overHTTP("legacy", u.everythingOnHTTP(t, "streamableHttp")+"/mcp", "") // the only era that it speaks

	for _, c := range []struct {
		request, list, part string
		missing, more       []string
	}{
		// The first needs roots, and the second tasks. The other two are for clients that declare elicitation, which this one does not.
		{request: "tools/list", list: "tools", part: "get-sum",
			missing: []string{"get-roots-list", "simulate-research-query"},
			more:    []string{"trigger-elicitation-request", "trigger-url-elicitation"}},
		{request: "prompts/list", list: "prompts", part: "args-prompt"},
		{request: "resources/list", part: denied},
		{request: "resources/templates/list", part: "{resourceId}"},
		{request: "resources/read --uri " + document, part: "text/markdown"},
		{request: "prompts/get --prompt-name mcp__real__args-prompt --prompt-args city=Oslo", part: "Oslo"},
	} {
		t.Run(strings.Fields(c.request)[0], func(t *testing.T) {
			want := direct.sees(t, strings.ReplaceAll(c.request, prefix, ""))
			testkit.Contains(t, fmt.Sprint(want), c.part)
			wantItems := byName(want.Result, c.list, prefix)
			eachEra(t, func(t *testing.T, era string) {
				got := u.overHTTP(era, address, "").sees(t, c.request)
				gotItems := byName(got.Result, c.list, "")
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("(-direct +bridged):\n%s", diff)
				}
				missing, more := onlyIn(wantItems, gotItems), onlyIn(gotItems, wantItems)
				if !cmp.Equal(missing, c.missing) || !cmp.Equal(more, c.more) {
					t.Errorf("basisd lacks %q, and has %q more", missing, more)
				}
				for name, item := range gotItems {
					if diff := cmp.Diff(wantItems[name], item); wantItems[name] != nil && diff != "" {
						t.Errorf("%s (-direct +bridged):\n%s", name, diff)
					}
				}
			})
		})
	}
	t.Run("a hook denies one resource", func(t *testing.T) {
		eachEra(t, func(t *testing.T, era string) {
			got := u.overHTTP(era, address, "").sees(t, "resources/read --uri "+denied)
			if testkit.Contains(t, got.Error.Message, `denied by hook "private": Not that one.`); got.Result != nil {
				t.Errorf("it read %v", got.Result)
			}
		})
	})
}

// sees makes a request, and leaves out of its result what the newest revision adds to every one.
func (i inspector) sees(t *testing.T, request string) seen {
	t.Helper()
	words := strings.Fields(request)
	s := inspect[seen](t, i, words[0], words[1:]...)
	maps.DeleteFunc(s.Result, func(key string, _ any) bool { return key == "_meta" || key == "ttlMs" || key == "cacheScope" })
	return s
}

// byName takes a list out of a result, and puts a prefix on its items' names.
func byName(result object, list, prefix string) map[string]object {
	items := map[string]object{}
	for _, item := range itemsOf(result, list) {
		delete(item, "execution") // it speaks of tasks
		name := fmt.Sprint(prefix, item["name"])
		item["name"], items[name] = name, item
	}
	delete(result, list)
	return items
}

// onlyIn returns the server's own names for the items that others lacks.
func onlyIn(items, others map[string]object) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(items)) {
		if others[name] == nil {
			names = append(names, strings.TrimPrefix(name, prefix))
		}
	}
	return names
}
