package bridge

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mvdan.cc/sh/v3/syntax"

	"github.com/basisd/basisd/internal/text/plural"
	"github.com/basisd/basisd/internal/tools/pins"
)

// pinning is what the repository has recorded of a server, and how the server compares.
type pinning struct {
	pin    atomic.Pointer[pins.Pin]
	review atomic.Pointer[Review]

	offering  sync.Mutex   // so that the last offer is always of the last list, under the last pin
	lastOffer func() error // nil until there has been one
}

// Review is what became of a server's last list of tools.
type Review struct {
	Listed   pins.Pin   // what pinning it now would record
	Offered  int        // how many tools passed
	Withheld []Withheld // in the server's order
	Warnings []string   // of tools that are mended or left out

	instructions        string
	instructionsChanged bool
	mask, maskInPin     func(string) string
}

// Instructions returns the server's, unless its pin withholds them.
func (r Review) Instructions() string {
	if r.instructionsChanged {
		return ""
	}
	return r.instructions
}

// Withheld is a tool that is not as its server's pin has it.
type Withheld struct {
	Tool   string      `json:"tool"` // our name for it
	Change pins.Change `json:"change"`
}

// Pin returns the server's pin, or nil if it has none.
func (p *pinning) Pin() *pins.Pin { return p.pin.Load() }

// SetPin holds the server to a pin, or with nil to none. One that is running offers its tools anew, and is neither asked nor restarted.
func (c *Client) SetPin(pin *pins.Pin) {
	c.offering.Lock()
	defer c.offering.Unlock()
	if was := c.pin.Swap(pin); was.Equal(pin) || c.lastOffer == nil {
		return
	}
	if err := c.lastOffer(); err != nil {
		c.site.Log.Warn(fmt.Sprintf("%s: its tools were refused: %v", c.Program(), err))
	}
}

// offerUnderPin makes an offer of the server's tools, and keeps it for when the pin changes.
func (p *pinning) offerUnderPin(offer func() error) error {
	p.offering.Lock()
	defer p.offering.Unlock()
	p.lastOffer = offer
	return offer()
}

// Review returns what became of the last list. It is empty until there has been one.
func (p *pinning) Review() Review {
	if r := p.review.Load(); r != nil {
		return *r
	}
	return Review{}
}

// shortestInPin is the length from which a variable's value is masked in a pin. A shorter one, such as a user's name, is
// likely to be a word of the text by chance, and the pin would then hold only for those who have the same value.
const shortestInPin = 12

// newReview begins with the server's instructions. The values of its entry's variables stay out of the pin, which is committed.
func (c *Client) newReview(pin *pins.Pin) *Review {
	p, vars := c.Program(), c.site.Vars(c.Program())
	for _, text := range slices.Concat(p.Argv, []string{p.Dir, p.URL}, valuesOf(p.Env), valuesOf(p.Headers)) {
		vars.Expand(text)
	}
	r := &Review{instructions: strings.TrimSpace(c.latest.Load().greeting.Instructions), mask: vars.Secrets.Hide}
	r.maskInPin = slices.DeleteFunc(slices.Clone(vars.Secrets), func(value string) bool { return len(value) < shortestInPin }).Hide
	r.Listed = pins.Pin{Instructions: r.maskInPin(r.instructions), Tools: map[string]pins.Definition{}}
	if pin != nil && pin.Instructions == r.instructions {
		r.Listed.Instructions = r.instructions
	}
	r.instructionsChanged = pin != nil && r.instructions != "" && pin.Instructions != r.Listed.Instructions
	return r
}

func valuesOf(m map[string]string) []string { return slices.Sorted(maps.Values(m)) }

// admits notes a tool's definition, and reports whether the pin, which may be nil, lets the tool be offered.
func (r *Review) admits(pin *pins.Pin, t *remote, listed json.RawMessage) bool {
	definition, err := pins.DefinitionOf(listed, r.maskInPin)
	if err != nil {
		if pin != nil {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the tool %.80q is left out, because it cannot be pinned: %v", t.name, err))
		}
		return pin == nil
	}
	if r.Listed.Tools[t.name] = definition; pin == nil {
		return true
	}
	change := pin.OfTool(t.name, definition)
	if change == pins.Changed { // whoever pinned it may have had other values, which masked nothing
		if unmasked, _ := pins.DefinitionOf(listed, func(text string) string { return text }); pin.OfTool(t.name, unmasked) == pins.Same {
			r.Listed.Tools[t.name], change = unmasked, pins.Same
		}
	}
	if change != pins.Same {
		r.Withheld = append(r.Withheld, Withheld{t.spec.Name, change})
	}
	return change == pins.Same
}

// Withholding says what the pin keeps from callers, and what to do about that. It is empty if nothing.
func (c *Client) Withholding() string {
	var what, tools []string
	review := c.Review()
	for _, w := range review.Withheld {
		tools = append(tools, fmt.Sprintf("%s is %s", w.Tool, w.Change))
	}
	if len(tools) > 0 {
		what = append(what, fmt.Sprintf("%s (%s)", plural.Count(len(tools), "tool"), summary(tools)))
	}
	if review.instructionsChanged {
		what = append(what, "its instructions")
	}
	if len(what) == 0 {
		return ""
	}
	return fmt.Sprintf("it differs from its pin, which withholds %s: %s", strings.Join(what, " and "), c.pinAdvice())
}

// WhyWithheld says why the pin keeps a tool from callers. It is empty if it does not.
func (c *Client) WhyWithheld(tool string) string {
	for _, w := range c.Review().Withheld {
		if w.Tool == tool {
			return fmt.Sprintf("it is withheld, because it is %s since %s was pinned: %s", w.Change, c.Program(), c.pinAdvice())
		}
	}
	return ""
}

func (c *Client) pinAdvice() string {
	name, _ := syntax.Quote(c.server.Name, syntax.LangBash) // only a NUL fails, and no argument can have one
	if strings.HasPrefix(c.server.Name, "-") {
		name = "-- " + name
	}
	return fmt.Sprintf("the user must review the difference, with `basisd servers pin %s`", name)
}
