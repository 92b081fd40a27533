//go:build !darwin

package oauth

import (
	"fmt"
	"os"

	"github.com/zalando/go-keyring"
)

// The Secret Service is on the session's bus. With no address for that, the library would start a bus of its own.
const busVariable = "DBUS_SESSION_BUS_ADDRESS"

func hasBus() bool { return os.Getenv(busVariable) != "" && os.Getenv(busVariable) != "autolaunch:" }

// findBus also looks in the usual place, since some agents start their servers with few variables.
func findBus() bool {
	if hasBus() {
		return true
	}
	socket := fmt.Sprintf("/run/user/%d/bus", os.Getuid())
	_, err := os.Stat(socket)
	return err == nil && os.Setenv(busVariable, "unix:path="+socket) == nil
}

func keyringSet(id, secret string) error {
	if !hasBus() {
		return errNoKeyring
	}
	return keyring.Set(keyringService, id, secret)
}

func keyringGet(id string) (string, error) {
	if !findBus() {
		return "", errNoKeyring
	}
	return keyring.Get(keyringService, id)
}

func keyringDelete(id string) error {
	if !findBus() {
		return errNoKeyring
	}
	return keyring.Delete(keyringService, id)
}
