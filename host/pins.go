package host

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/lasting"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/pins"
	"github.com/basisd/basisd/tool"
)

// pinFile is the repository's record of its MCP servers' tools, as it was read.
type pinFile struct {
	lasting.Kept // with no File, if it was not to be read
	path         string
	byServer     map[string]*pins.Pin
}

// readPins gives each server its pin, whichever scope declares it.
func (d *discovery) readPins() {
	dir := d.folder(conf.Workspace)
	if dir == "" || d.hooksOnly || d.noMCP && len(d.servers) == 0 {
		return
	}
	path := filepath.Join(dir, pins.File)
	d.watch(path)
	kept, remembers := lasting.Kept{File: d.named(conf.Read(path, conf.Workspace))}, d.hookMemory != "" && d.site.Copy == nil
	if remembers {
		kept = lasting.Pins(d.hookMemory, d.home, kept.File)
	}
	d.pins = pinFile{kept, d.site.Copy.Local(path), pins.Read(kept.File)}
	d.note(kept.File)
	for _, server := range d.servers {
		server.SetPin(d.pins.byServer[server.Program().Name])
	}
	if !remembers {
		return
	}
	if err := kept.Keep(); err != nil {
		d.site.Log.Warn("the pins could not be remembered, so they would go with their file", "error", err)
	}
}

// repin passes a sound file's pins on to the servers that have outlasted a reload, even one that an unrelated mistake has failed.
func (c *catalog) repin(f pinFile) {
	var running sources
	c.mu.Lock()
	if c.view != nil && f.File != nil && f.File.Path != "" && len(f.File.Problems) == 0 {
		running = c.view.sources.running()
	}
	c.mu.Unlock()
	for _, s := range running {
		if server, ok := s.Provider.(*bridge.Client); ok {
			server.SetPin(f.byServer[server.Program().Name])
		}
	}
}

const toUnpin = "to remove a pin, use `basisd servers unpin NAME`"

// lost refuses a reload that would unpin servers only because the file has gone.
func (f pinFile) lost(before sources) []conf.Problem {
	pinned := func(s *source) bool { server, ok := s.Provider.(*bridge.Client); return ok && server.Pin() != nil }
	if f.File == nil || f.File.Path != "" || !slices.ContainsFunc(before, pinned) {
		return nil
	}
	return []conf.Problem{{Origin: conf.Origin{File: f.path}, Message: "it is gone: put it back, or " + toUnpin}}
}

func (f pinFile) notice() []Problem {
	if !f.Remembered {
		return nil
	}
	return []Problem{{File: f.path, Message: "it is missing or empty, so its last good pins still apply: " + toUnpin}}
}

// idlePins finds those that name no server. One that was renamed has lost its pin.
func (d *declarations) idlePins() (problems []Problem) {
	if d.pins.File == nil {
		return nil
	}
	for name, n := range d.pins.File.Root.Get(pins.Key).Members() {
		if !slices.ContainsFunc(d.servers, func(s *bridge.Client) bool { return s.Program().Name == name }) {
			message := fmt.Sprintf("no server here is called %.80q, so its pin does nothing: %s", name, toUnpin)
			problems = append(problems, Problem{d.pins.path, n.Origin().Line, message})
		}
	}
	return problems
}

// whyWithheld is a hint for the caller of a tool that the view lacks, if a pin is all that keeps it out.
func (c *call) whyWithheld() string {
	info := ToolInfo{Spec: tool.Spec{Name: c.Tool, SideEffect: tool.External}}
	if !c.w.loader.offers(info) || c.view.own != nil && !c.view.own.Offers(c.Tool) || c.runOffers != nil && !c.runOffers(info) {
		return ""
	}
	for _, s := range c.view.sources.mayHave(c.Tool) {
		if server, ok := s.Provider.(*bridge.Client); ok && server.WhyWithheld(c.Tool) != "" {
			return "; " + server.WhyWithheld(c.Tool)
		}
	}
	return ""
}
