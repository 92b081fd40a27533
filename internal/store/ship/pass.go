package ship

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/basisd/basisd/internal/store/audit"
	"github.com/basisd/basisd/internal/text/plural"
)

const (
	batchLines = 1000
	batchBytes = 512 << 10    // with its attributes, within the 1 MiB that nginx takes by default
	maxLine    = MaxBytes / 4 // as JSON, it may be several times as long
)

// pass is one walk over the log's days, oldest first.
type pass struct {
	*Shipper
	stateDir, logDir string
	self             Batch // with no lines
	progress
	sent     Sent
	findings []Finding // to go with the next batch
}

func (p *pass) run(ctx context.Context) error {
	days, err := audit.Days(p.logDir)
	if err != nil {
		return err
	}
	if p.Days == nil {
		p.Days = map[string]audit.Cursor{}
	}
	if err := p.noteExpired(ctx, days); err != nil {
		return err
	}
	if err := p.reportLosses(ctx); err != nil {
		return err
	}
	for _, day := range days {
		if err := p.shipDay(ctx, day); err != nil {
			return err
		}
	}
	if p.contactIsDue() {
		return p.deliver(ctx, nil)
	}
	return nil
}

func (p *pass) noteExpired(ctx context.Context, present []string) error {
	last, size := audit.Expired(p.logDir)
	if last <= p.Expired || slices.Contains(present, last) {
		return nil
	}
	if p.Days[last].End.Offset < size {
		p.Log.Warn(fmt.Sprintf("retention has deleted the days up to %s, with records that were never shipped to %s", last, p.To))
	}
	maps.DeleteFunc(p.Days, func(day string, _ audit.Cursor) bool { return day <= last && !slices.Contains(present, day) })
	p.Expired = last
	return p.save(ctx)
}

// reportLosses comes before the lines, since a writer's next record may put the head right.
func (p *pass) reportLosses(ctx context.Context) error {
	days, err := audit.KnownDays(p.logDir)
	if err != nil {
		return err
	}
	days = slices.AppendSeq(days, maps.Keys(p.Days))
	slices.Sort(days)
	losses := map[string]string{}
	for _, day := range slices.Compact(days) {
		if what := audit.Loss(p.logDir, day, p.Days[day]); what != "" {
			if losses[day] = what; what != p.Losses[day] {
				p.findings = append(p.findings, Finding{day, what})
			}
		}
	}
	if maps.Equal(losses, p.Losses) {
		return nil
	}
	if len(p.findings) > 0 {
		if err := p.deliver(ctx, nil); err != nil {
			return err
		}
	}
	p.Losses = losses
	return p.save(ctx)
}

func (p *pass) shipDay(ctx context.Context, day string) error {
	var batch []audit.Line
	next, size := p.Days[day].End, 0
	for line, err := range audit.Follow(p.logDir, day, p.Days[day]) {
		if err != nil {
			return err
		}
		if line.At != next {
			p.findings = append(p.findings, Finding{day, "its file has been rewritten since it was shipped"})
		}
		if next = line.End; len(batch) == batchLines || len(batch) > 0 && size+len(line.Text) > batchBytes {
			if err := p.deliver(ctx, batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
		if len(line.Text) <= maxLine {
			batch, size = append(batch, line), size+len(line.Text)
			continue
		}
		p.Log.Warn(fmt.Sprintf("%s: the line at byte %d is over %d MiB long, and is left out", day, line.At.Offset, maxLine>>20))
		p.sent.Lost++
		if err := p.advance(ctx, line); err != nil {
			return err
		}
	}
	if len(batch) == 0 && len(p.findings) == 0 {
		return nil
	}
	return p.deliver(ctx, batch)
}

// deliver sends some of a day's lines, in halves if the receiver finds them too many.
func (p *pass) deliver(ctx context.Context, lines []audit.Line) error {
	b := p.self
	b.Lines, b.Findings = lines, p.findings
	got, err := p.To.send(ctx, b)
	if r, ok := errors.AsType[*refusal](err); ok && r.status == http.StatusRequestEntityTooLarge && len(lines) > 1 {
		if err := p.deliver(ctx, lines[:len(lines)/2]); err != nil {
			return err
		}
		return p.deliver(ctx, lines[len(lines)/2:])
	} else if err != nil {
		return err
	}
	for _, f := range p.findings {
		p.Log.Warn(f.String() + ": see `basisd log verify`")
	}
	p.findings = nil
	p.contact, p.sent.Lines, p.sent.Lost = time.Now(), p.sent.Lines+len(lines)-got.rejected, p.sent.Lost+got.rejected
	if got.rejected > 0 { // OTLP does not say which, and forbids a retry
		all := plural.Count(len(lines), "record")
		p.Log.Warn(fmt.Sprintf("%s rejected %d of %s of %s: %s", p.To, got.rejected, all, lines[0].Day, got.complaint))
	} else if got.complaint != "" {
		p.Log.Warn(fmt.Sprintf("%s says: %s", p.To, got.complaint))
	}
	if len(lines) == 0 {
		return nil
	}
	return p.advance(ctx, lines[len(lines)-1])
}

func (p *pass) advance(ctx context.Context, past audit.Line) error {
	p.Days[past.Day] = past.Cursor()
	return p.save(ctx)
}

// save goes on though we are stopping, or an accepted batch would be sent again.
func (p *pass) save(ctx context.Context) error {
	_, err := updateState(context.WithoutCancel(ctx), p.stateDir, func(s state) { s.Endpoints[p.To.id()] = p.progress })
	return err
}
