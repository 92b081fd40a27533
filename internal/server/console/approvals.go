package console

import (
	"slices"

	"github.com/basisd/basisd/internal/server/tenancy"
)

// A live page is rendered again and again, so what it shows of the waiting calls is bounded.
const (
	shownCards = 20
	shownInput = 64 << 10
)

// card is a call that waits.
type card struct {
	tenancy.Approval
	Alone bool // on a page of its own, which shows it whatever its size
}

// Withheld reports whether it is too large to show here. It cannot then be allowed here either.
func (c card) Withheld() bool {
	const markup = 16 // around each word
	effects := 0
	for _, words := range append([][]string{c.Action.Writes, c.Action.Removes, c.Action.Hosts}, c.Action.Commands...) {
		for _, word := range words {
			effects += len(word) + markup
		}
	}
	return !c.Alone && max(len(c.Input), len(c.Reason), effects) > shownInput
}

func (c card) Size() string { return size(int64(len(c.Input))) }

type deck struct {
	Cards []card
	More  int
}

// Deck is the oldest of the calls that wait: in the page's session, if it has one.
func (f frame) Deck() (d deck) {
	for _, a := range f.Waiting {
		switch {
		case f.Session != nil && a.Session != f.Session.ID:
		case len(d.Cards) < shownCards:
			d.Cards = append(d.Cards, card{Approval: a})
		default:
			d.More++
		}
	}
	return d
}

func loadApproval(v *visit) (any, error) {
	waiting, err := v.tenant.Approvals(v.ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(waiting, func(a tenancy.Approval) bool { return a.ID == v.PathValue("id") })
	if i < 0 {
		return nil, tenancy.ErrNotWaiting
	}
	return card{waiting[i], true}, nil
}

func answer(v *visit) error {
	var r reply
	if v.PostForm.Has("alone") { // no stream will take the card away
		r.Go = "/approvals"
	}
	return v.say(r, v.tenant.Answer(v.ctx, v.PathValue("id"), v.PostForm.Get("answer") == "allow"))
}
