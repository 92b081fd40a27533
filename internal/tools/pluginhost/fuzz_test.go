package pluginhost

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// go-plugin splits the handshake line. The address in it is ours to judge.
func FuzzOnlyOurSocketIsDialled(f *testing.F) {
	top, err := os.MkdirTemp("", "s") // short enough for a socket's path
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = os.RemoveAll(top) })
	dir := filepath.Join(top, "d")
	if os.Mkdir(dir, 0o700) != nil || os.Symlink("../s", dir+"/link") != nil || os.WriteFile(dir+"/file", nil, 0o600) != nil {
		f.Fatal("cannot make the folder")
	}
	for _, path := range []string{dir + "/s", top + "/s"} {
		listener, err := net.Listen("unix", path)
		if err != nil {
			f.Fatal(err)
		}
		f.Cleanup(func() { _ = listener.Close() })
	}
	for _, address := range []string{"$/s", "$/../s", "$/link", "$/file", "$/s/", "s", "@s", "127.0.0.1:1"} {
		f.Add("unix", address)
		f.Add("tcp", address)
	}
	f.Fuzz(func(t *testing.T, network, address string) {
		address = strings.ReplaceAll(address, "$", dir)
		_, dialled, err := (&runner{socketDir: dir, listenDir: dir}).PluginToHost(network, address)
		if ours := network == "unix" && address == dir+"/s"; ours != (err == nil) || ours && dialled != address {
			t.Errorf("got %q, %v", dialled, err)
		}
	})
}
