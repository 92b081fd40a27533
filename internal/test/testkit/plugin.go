package testkit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/basisd/basisd/plugins/sdk"
)

type pluginConfig struct {
	Fail      string          `json:"fail"`       // an error to refuse to start with
	NamesFile string          `json:"names_file"` // lists the names of further echo tools, and is read at each start
	Any       json.RawMessage `json:"any"`        // what the config tool returns
}

// Plugin is a plugin with a tool for each thing, good or bad, that a call can do.
func Plugin() {
	sdk.ServeWith(func(_ context.Context, c pluginConfig) ([]sdk.Tool, error) {
		if c.Fail != "" {
			return nil, errors.New(c.Fail)
		}
		echo := func(_ context.Context, call sdk.Call) (sdk.Result, error) {
			return sdk.Result{Text: string(call.Input), Structured: call.Input}, nil
		}
		var tools []sdk.Tool
		for _, name := range append(strings.Fields(Read(c.NamesFile)), "echo") {
			tools = append(tools, sdk.Tool{Name: name, Description: "Returns its input.", Run: echo})
		}
		return append(append(tools, wellBehaved(c)...), illBehaved()...), nil
	})
}

func simple(name string, fn func(context.Context, sdk.Call) (any, error)) sdk.Tool {
	return sdk.Func(name, "A test tool.", func(ctx context.Context, call sdk.Call, _ struct{}) (any, error) { return fn(ctx, call) })
}

// mark appends a line to a file.
func mark(dir, file, line string) {
	if f, err := os.OpenFile(filepath.Join(dir, file), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644); err == nil {
		fmt.Fprintln(f, line)
		_ = f.Close()
	}
}

func wellBehaved(c pluginConfig) []sdk.Tool {
	var party sync.WaitGroup
	party.Add(8)
	return []sdk.Tool{
		simple("pid", func(context.Context, sdk.Call) (any, error) { return strconv.Itoa(os.Getpid()), nil }),
		simple("env", func(context.Context, sdk.Call) (any, error) { return strings.Join(os.Environ(), "\n"), nil }),
		simple("config", func(context.Context, sdk.Call) (any, error) { return string(c.Any), nil }),
		simple("whoami", func(_ context.Context, call sdk.Call) (any, error) { return call.Agent + " in " + call.Workspace, nil }),
		simple("image", func(context.Context, sdk.Call) (any, error) {
			return sdk.Result{Text: "a picture", Images: []sdk.Image{{Data: []byte("\x89PNG"), MIMEType: "image/png"}}}, nil
		}),
		simple("count", func(_ context.Context, call sdk.Call) (any, error) {
			for i := 1.0; i <= 3; i++ {
				call.Progress(i, 3, fmt.Sprint("step ", i))
			}
			return "counted", nil
		}),
		simple("wait", func(ctx context.Context, call sdk.Call) (any, error) {
			mark(call.Workspace, "waiting", strconv.Itoa(os.Getpid()))
			for Read(call.Workspace, "go on") == "" {
				select {
				case <-time.After(10 * time.Millisecond):
				case <-ctx.Done():
					mark(call.Workspace, "cancelled", "yes")
					return nil, ctx.Err()
				}
			}
			return "waited", nil
		}),
		simple("meet", func(context.Context, sdk.Call) (any, error) { // returns once eight calls are in it
			party.Done()
			party.Wait()
			return "met", nil
		}),
		simple("log", func(context.Context, sdk.Call) (any, error) {
			sdk.Logger().Warn("disk is low", "token", os.Getenv("TOKEN"))
			return "logged", nil
		}),
	}
}

func illBehaved() []sdk.Tool {
	return []sdk.Tool{
		simple("fail", func(context.Context, sdk.Call) (any, error) { return nil, errors.New("it went wrong") }),
		simple("panic", func(context.Context, sdk.Call) (any, error) { panic("oh no") }),
		simple("crash", func(_ context.Context, call sdk.Call) (any, error) {
			mark(call.Workspace, "crashes", "once")
			sdk.Logger().Error("last words")
			syscall.Exit(3)
			return nil, nil
		}),
		simple("freeze", func(context.Context, sdk.Call) (any, error) {
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
			select {}
		}),
		simple("read_stdin", func(context.Context, sdk.Call) (any, error) {
			data, err := io.ReadAll(os.Stdin)
			return fmt.Sprintf("read %d bytes", len(data)), err
		}),
		simple("print", func(context.Context, sdk.Call) (any, error) {
			fmt.Println(strings.Repeat("noise ", 50_000))
			return "printed", nil
		}),
		simple("bad_structure", func(context.Context, sdk.Call) (any, error) { return sdk.Result{Structured: []byte("{bad")}, nil }),
		simple("bad_text", func(context.Context, sdk.Call) (any, error) { return "caf\xe9", nil }),
		sdk.Func("flood", "Returns that many MiB.", func(_ context.Context, _ sdk.Call, in struct{ MiB int }) (string, error) {
			return strings.Repeat("x", in.MiB<<20), nil
		}),
	}
}
