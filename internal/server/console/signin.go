package console

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/basisd/basisd/internal/server/tenancy"
)

const signInLife = 7 * 24 * time.Hour

// cookie holds a key where no script can read it. The API never takes it, so it cannot be used from another page.
func (v *visit) cookie(key string, life time.Duration) *http.Cookie {
	// A browser shares a host's cookies among its ports, so two servers on one machine need two names.
	name := "basisd" + (&url.URL{Host: v.Host}).Port()
	secure := v.server.PublicURL != nil && v.server.PublicURL.Scheme == "https"
	if secure {
		name = "__Host-basisd"
	}
	return &http.Cookie{
		Name: name, Value: key, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, Secure: secure, SameSite: http.SameSiteStrictMode,
	}
}

func (v *visit) key() string {
	if c, err := v.Cookie(v.cookie("", 0).Name); err == nil && !v.service.Open {
		return c.Value
	}
	return ""
}

// try returns why a key does not open the console, if it does not.
func (v *visit) try(key string) error {
	c, err := v.service.Authenticate(v.ctx, key)
	if err == nil {
		_, err = v.service.OwnTenant(v.ctx, c)
	}
	if tenancy.CodeOf(err) == tenancy.Unauthorized {
		const hint = "check it, or ask the server's operator for a new one"
		return &tenancy.Error{Code: tenancy.Unauthorized, Message: "that key opens nothing here", Hint: hint}
	}
	return err
}

func land(v *visit) error {
	first := "/sessions"
	if v.tenant.Abilities().Home != "" {
		first = "/tools"
	}
	http.Redirect(v.w, v.Request, first, http.StatusSeeOther)
	return nil
}

// welcome stands in for whichever page a stranger asks for, so that the address is still there once they have signed in.
func (v *visit) welcome() error {
	// A link on another site brings no cookie, so the page asks once more by itself.
	again := v.Header.Get("Sec-Fetch-Site") == "cross-site"
	return v.render(http.StatusOK, frame{Page: "welcome", Data: struct {
		tenancy.Policy
		Again bool
	}{v.service.Policy, again}})
}

func signIn(v *visit) error {
	key := strings.TrimSpace(v.PostForm.Get("key"))
	if err := v.try(key); err != nil {
		return err
	}
	http.SetCookie(v.w, v.cookie(key, signInLife))
	return v.say(reply{Reload: true, NewKey: true}, nil)
}

func signInVisitor(v *visit) error {
	if v.try(v.key()) != nil { // or a second tab would lose the first one's sessions
		key, err := v.service.NewVisitor()
		if err != nil {
			return err
		}
		http.SetCookie(v.w, v.cookie(key, signInLife))
	}
	return v.say(reply{Go: "/"}, nil)
}

func signOut(v *visit) error {
	http.SetCookie(v.w, v.cookie("", -time.Second))
	return v.say(reply{Go: "/", NewKey: true}, nil)
}
