package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/basisd/basisd/internal/process/child"
	"github.com/basisd/basisd/internal/process/launch"
	"github.com/basisd/basisd/internal/tools/bridge"
	"github.com/basisd/basisd/internal/tools/oauth"
)

func (a *app) loginCommand() *cobra.Command {
	var user oauth.User
	var noBrowser bool
	c := &cobra.Command{
		Use:   "login NAME",
		Short: "Sign in to a server that uses OAuth",
		Long: `Opens the server's sign-in page in your browser, and stores the tokens. A basisd
that is running picks them up by itself.

With no browser on this machine, open the printed address on another one, and
paste back the address at which that browser ends.`,
		Example: "  basisd servers login tickets\n  basisd servers login tickets --no-browser --scope tickets:write",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, names []string) error {
			return a.withServer(c.Context(), names[0], func(s *bridge.Client) error { return a.login(c.Context(), s, user, noBrowser) })
		},
	}
	c.Flags().StringArrayVar(&user.Scopes, "scope", nil, "also ask for this `SCOPE`, now and at later logins")
	c.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address of the sign-in page")
	c.Flags().BoolVar(&user.NoKeyring, "no-keyring", false, "keep the tokens in a file that only you can read, without the keyring")
	return c
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "logout NAME",
		Short:   "Delete a server's tokens, and have them revoked",
		Example: "  basisd servers logout tickets",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, names []string) error {
			return a.withServer(c.Context(), names[0], func(s *bridge.Client) error { return a.logout(c.Context(), s) })
		},
	}
}

// withServer hands over a server that has not been started.
func (a *app) withServer(ctx context.Context, name string, use func(*bridge.Client) error) error {
	p, err := a.here()
	if err != nil {
		return err
	}
	servers, stop, err := a.openServers(ctx, p, name)
	if err != nil {
		return err
	}
	defer stop()
	return use(servers[0])
}

func (a *app) login(ctx context.Context, s *bridge.Client, user oauth.User, noBrowser bool) error {
	pasted := make(chan string)
	user.Pasted, user.Retry = pasted, func(err error) { fmt.Fprintln(a.stderr, "basisd:", err) }
	user.Visit = func(page string, scopes []string) {
		if len(scopes) > 0 {
			fmt.Fprintln(a.stderr, "Asking for:", strings.Join(scopes, " "))
		}
		fmt.Fprintf(a.stderr, "To sign in to %s, open:\n\n  %s\n\n", s.Program(), page)
		if !noBrowser {
			a.openBrowser(ctx, page)
		}
		fmt.Fprintln(a.stderr, "A browser on another machine ends at a page that does not load. Paste that page's address here.")
		go readLines(pasted)
	}
	kept, err := s.Login(ctx, user)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the login to %s was interrupted", s.Program())
	} else if err != nil {
		return fmt.Errorf("cannot sign in to %s: %w", s.Program(), err)
	}
	fmt.Fprintf(a.stdout, "Signed in to %s.\n", s.Program())
	if kept.NoKeyring == nil {
		fmt.Fprintf(a.stdout, "The tokens are encrypted with a key in your keyring, in %s\n", kept.File)
	} else {
		fmt.Fprintf(a.stdout, "The keyring is not used (%v).\n", kept.NoKeyring)
		fmt.Fprintf(a.stdout, "The tokens are in a file that only you can read, %s\n", kept.File)
	}
	return nil
}

func readLines(into chan<- string) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if line := strings.TrimSpace(lines.Text()); line != "" {
			into <- line
		}
	}
}

// desktopVariables are what a browser needs to find its screen and its profile.
var desktopVariables = []string{
	"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_*", "DBUS_SESSION_BUS_ADDRESS", "DESKTOP_SESSION", "KDE_*",
	"WSL*", "VSCODE_IPC_HOOK_CLI",
}

// openBrowser does its best, since the address has been printed.
func (a *app) openBrowser(ctx context.Context, page string) {
	opener := os.Getenv("BROWSER")
	switch {
	case opener != "":
	case runtime.GOOS == "darwin":
		opener = "open"
	case os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "":
		opener = "xdg-open"
	default:
		return
	}
	// The shell leaves the browser behind, so that it does not end with this command.
	argv := []string{"/bin/sh", "-c", `"$0" "$1" </dev/null >/dev/null 2>&1 &`, opener, page}
	command, err := launch.Site{Root: "/"}.Command(launch.Program{Argv: argv, PassEnv: desktopVariables})
	if command.Terminal = true; err == nil {
		_, err = child.Run(ctx, child.Job{Command: command, Timeout: 10 * time.Second})
	}
	if err != nil {
		a.log.Warn("no browser was opened: " + err.Error())
	}
}

func (a *app) logout(ctx context.Context, s *bridge.Client) error {
	switch found, unrevoked, err := s.Logout(ctx); {
	case err != nil:
		return fmt.Errorf("cannot sign out of %s: %w", s.Program(), err)
	case !found:
		fmt.Fprintf(a.stdout, "You were not signed in to %s.\n", s.Program())
	case unrevoked != nil:
		fmt.Fprintf(a.stdout, "Signed out of %s. Its tokens are deleted here, but were not revoked: %v\n", s.Program(), unrevoked)
	default:
		fmt.Fprintf(a.stdout, "Signed out of %s.\n", s.Program())
	}
	return nil
}
