package installer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/basisd/basisd/internal/config/packages"
	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/tools/pluginhost"
)

// Unsupplied returns the plugins of a package whose programs this machine still has to download, or to build.
func Unsupplied(p *packages.Package) (missing []*pluginhost.Supply) {
	f := p.Find("plugins")
	for _, c := range pluginhost.Read(launch.Site{Log: hclog.NewNullLogger()}.In(p), f) {
		if s := c.Supply(); s != nil && len(f.Problems) == 0 && p.MayTake("") && s.Files.Check() != nil {
			missing = append(missing, s)
		}
	}
	return missing
}

// Download gets the programs that are published for this platform. It runs nothing.
func (in Installer) Download(ctx context.Context, p *packages.Package) error {
	for _, s := range Unsupplied(p) {
		if s.Download.URL != "" {
			in.say(p.Entry, "downloading %s", s.Download.URL)
			if err := in.supply(ctx, p, s, in.download); err != nil {
				return err
			}
		} else if len(s.Build) == 0 {
			in.say(p.Entry, "the plugin %q has no download for %s, and no build, so its tools will be missing", s.Name, pluginhost.Platform)
		}
	}
	return nil
}

// Build runs the builds of the other plugins. The caller has the user's consent.
func (in Installer) Build(ctx context.Context, p *packages.Package) error {
	for _, s := range Unsupplied(p) {
		if len(s.Build) > 0 {
			in.say(p.Entry, "building %s: %s", s.Name, strings.Join(s.Build, " "))
			if err := in.supply(ctx, p, s, in.build); err != nil {
				return err
			}
		}
	}
	return nil
}

// supply has add put a plugin's program into a copy of the package's files, and keeps the copy.
func (in Installer) supply(
	ctx context.Context, p *packages.Package, s *pluginhost.Supply, add func(context.Context, *pluginhost.Supply, string) error,
) error {
	if err := p.Check(); err != nil {
		return err
	}
	draft, err := in.store(p.Entry).Draft(ctx)
	if err != nil {
		return err
	}
	defer draft.Close()
	if err := os.CopyFS(draft.Files, os.DirFS(p.Dir())); err != nil {
		return err
	}
	if err := add(ctx, s, draft.Files); err != nil {
		return fmt.Errorf("plugin %q: %w", s.Name, err)
	}
	if _, err := draft.Seal(); err != nil {
		return err
	}
	return draft.KeepAs(ctx, s.Files)
}

func (in Installer) download(ctx context.Context, s *pluginhost.Supply, dir string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTime, fmt.Errorf("its download took more than %s", fetchTime))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.Download.URL, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept-Encoding", "identity") // the checksum is of the file as it is stored
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", s.Download.URL, response.Status)
	}
	path, sum := filepath.Join(dir, s.Program), sha256.New()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.RemoveAll(path)); err != nil {
		return err
	}
	body := io.TeeReader(response.Body, io.MultiWriter(sum, &meter{received: in.Received}))
	if err := saveProgram(dir, s.Program, body); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if got := fmt.Sprintf("%x", sum.Sum(nil)); !strings.EqualFold(got, s.Download.SHA256) {
		return fmt.Errorf("%s has the sha256 %s, and the package expects %s: tell its authors", s.Download.URL, got, s.Download.SHA256)
	}
	return nil
}

func saveProgram(dir, name string, content io.Reader) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return folder{root}.File(name, 0o755, 0, content)
}

// meter reports a download's size, and ends it at the limit.
type meter struct {
	received func(size int64)
	size     int64
}

func (m *meter) Write(b []byte) (int, error) {
	if m.size += int64(len(b)); m.size > maxDownload {
		return 0, fmt.Errorf("its download is past the limit of %d MiB", maxDownload>>20)
	}
	m.received(m.size)
	return len(b), nil
}

func (in Installer) build(ctx context.Context, s *pluginhost.Supply, dir string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, buildTime, fmt.Errorf("its build took more than %s", buildTime))
	defer cancel()
	command, err := asUser(dir, s.Build...)
	if err != nil {
		return err
	}
	process, err := child.StartService(command, in.Log)
	if err != nil {
		return err
	}
	defer process.Close()
	defer context.AfterFunc(ctx, process.Stop)()
	_ = process.Stdin.Close()
	_, _ = io.Copy(in.Log, process.Output)
	if <-process.Logged(); process.ExitCode() != 0 {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("its build %s: mend that, and run %s", process.Ending(), s.Files.Command("sync")))
	}
	if _, err := os.Stat(filepath.Join(dir, s.Program)); err != nil && strings.HasPrefix(s.Program, "./") {
		return fmt.Errorf("its build did not make %s: tell its authors", s.Program)
	}
	return nil
}
