// Command embed is a small host: it gives two workspaces on one
// runtime a tool each, and guards both with a Go interceptor.
//
//	go run ./examples/embed
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/basisd/basisd/declared"
	"github.com/basisd/basisd/hooks"
	"github.com/basisd/basisd/host"
	"github.com/basisd/basisd/tool"
)

type deployInput struct {
	Stage string `json:"stage" jsonschema:"Where to deploy."`
}

func deploy(_ context.Context, _ tool.Call, in deployInput) (string, error) {
	return "deployed to " + in.Stage, nil
}

func freeze(_ context.Context, r hooks.Request) (hooks.Answer, error) {
	var in deployInput
	if err := json.Unmarshal(r.Input, &in); err != nil {
		return hooks.Answer{}, err // an error denies the call
	}
	if in.Stage == "production" {
		return hooks.Answer{Decision: hooks.Deny, Reason: "production is frozen"}, nil
	}
	return hooks.Answer{Decision: hooks.Allow}, nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "embed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	dir := func(name string) string {
		_ = os.Mkdir(filepath.Join(scratch, name), 0o700) // Open reports a missing one
		return filepath.Join(scratch, name)
	}

	runtime, err := host.NewRuntimeBuilder().
		WithConfigDir(dir("config")).
		WithDataDir(dir("data")).
		WithInterceptor(hooks.Interceptor{Name: "freeze", Tools: []string{"deploy"}, Func: freeze}).
		Build()
	if err != nil {
		return err
	}
	defer runtime.Close()

	api, err := host.NewWorkspaceBuilder(dir("api")).WithRuntime(runtime).
		WithTool(tool.Func("deploy", "Deploy the API.", deploy)).
		Open(ctx)
	if err != nil {
		return err
	}
	web, err := host.NewWorkspaceBuilder(dir("web")).WithRuntime(runtime).
		WithTools(declared.Tool{Name: "build", Description: "Build the site.", Command: declared.Words("printf", "built")}).
		Open(ctx)
	if err != nil {
		return err
	}

	call := func(w *host.Workspace, name, input string) {
		result, err := w.Call(ctx, host.Request{Tool: name, Input: []byte(input), Agent: "example"})
		if err != nil {
			result = tool.Errorf("%v", err)
		}
		fmt.Printf("%s: %s\n", filepath.Base(w.Root()), result.Text())
	}
	call(api, "deploy", `{"stage": "staging"}`)
	call(api, "deploy", `{"stage": "production"}`)
	call(web, "build", `{}`)
	call(web, "deploy", `{"stage": "staging"}`)
	return nil
}
