package pluginhost

import (
	"cmp"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/config/conf"
	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/plugins"
)

// Platform is this machine's, as a manifest names it.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// Supply is how a package's plugin gets its program on this machine. With neither a download nor a build, it cannot.
type Supply struct {
	Name     string
	Files    *packages.Package // as they will be, with the program among them
	Program  string            // where in those files a download goes
	Download plugins.Download
	Build    []string
}

// Supply returns nil for a plugin that runs as it is.
func (c *Client) Supply() *Supply {
	p := c.plugin
	if !supplied(c.site, p) {
		return nil
	}
	s := &Supply{Name: p.Name, Files: c.site.Package, Program: p.Command[0], Download: downloadOf(p)}
	if s.Download.URL == "" {
		s.Build = p.Build
	}
	return s
}

func supplied(site launch.Site, p plugins.Plugin) bool {
	return site.Package != nil && len(p.Command) > 0 && len(p.Platforms)+len(p.Build) > 0
}

func downloadOf(p plugins.Plugin) plugins.Download {
	return cmp.Or(p.Platforms[Platform], p.Platforms[plugins.AnyPlatform])
}

func readPlatforms(n *conf.Node) map[string]plugins.Download {
	var downloads map[string]plugins.Download
	for platform, d := range n.Members() {
		if d.Object("url", "sha256"); downloads == nil {
			downloads = map[string]plugins.Download{}
		}
		downloads[platform] = plugins.Download{URL: d.Get("url").Text(), SHA256: d.Get("sha256").Text()}
	}
	return downloads
}

// checkSupply checks "platforms", and returns the site that the plugin then runs at. A download's checksum becomes its pin.
func checkSupply(site launch.Site, p *plugins.Plugin, faults *conf.Faults) launch.Site {
	for _, platform := range slices.Sorted(maps.Keys(p.Platforms)) {
		d := p.Platforms[platform]
		if !strings.HasPrefix(d.URL, "https://") && !strings.HasPrefix(d.URL, "http://") {
			faults.AddAt([]string{"platforms", platform, "url"}, "a url is needed, that starts with https:// or http://")
		}
		checkChecksum(faults, d.SHA256, "platforms", platform, "sha256")
	}
	if len(p.Platforms) > 0 && len(p.Command) == 0 {
		p.Command = []string{"./bin/" + p.Name}
	}
	if len(p.Platforms) > 0 && (!strings.Contains(p.Command[0], "/") || !filepath.IsLocal(p.Command[0]) || p.Command[0][0] == '$') {
		faults.Add("command", "a download is saved as the command's first word, so make that a relative path, such as ./bin/%s", p.Name)
	}
	if !supplied(site, *p) {
		return site
	}
	if d := downloadOf(*p); d.URL != "" {
		p.SHA256 = map[string]string{Platform: d.SHA256}
	}
	return site.In(site.Package.ForPlugin(p.Name))
}
