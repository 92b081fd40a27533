package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/basisd/basisd/internal/front/scaffold"
)

func (a *app) pluginCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "plugin",
		Short:   "Start writing a plugin",
		Example: "  basisd plugin new greeter\n  basisd plugin sdk",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	c.AddCommand(a.pluginNewCommand(), a.pluginSDKCommand())
	return c
}

func (a *app) pluginNewCommand() *cobra.Command {
	var lang string
	c := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a working plugin in the folder NAME",
		Long: `Writes a plugin with one tool, its test, its manifest, a release script and a copy
of the SDK. The folder is a package, and builds with only Go or Node.js.`,
		Example: "  basisd plugin new greeter\n  basisd plugin new greeter --lang js",
		Args:    cobra.ExactArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.newPlugin(args[0], lang) },
	}
	c.Flags().StringVar(&lang, "lang", "go", "write it in this `LANGUAGE`: go or js")
	return c
}

func (a *app) newPlugin(name, lang string) error {
	language, err := scaffold.Named(lang)
	if err = cmp.Or(err, scaffold.CheckName(name)); err != nil {
		return usagef("%v", err)
	}
	dir := filepath.Join(a.dir, name)
	next, err := language.New(dir)
	if err != nil {
		return err
	}
	quoted, _ := syntax.Quote(dir, syntax.LangBash) // it fails only on a NUL, which no path has
	fmt.Fprintf(a.stdout, "Wrote a plugin in %s. Build it, test it and call it:\n\n  cd %s\n  %s\n\nREADME.md says how to release it.\n",
		dir, quoted, strings.Join(next, "\n  "))
	return nil
}

func (a *app) pluginSDKCommand() *cobra.Command {
	var lang string
	c := &cobra.Command{
		Use:   "sdk",
		Short: "Copy the plugin SDK into this project, or refresh its copy",
		Long: "Writes this version's SDK into " + scaffold.SDKFolder + `, and changes no other file.
Run it beside go.mod or package.json.`,
		Example: "  basisd plugin sdk\n  basisd plugin sdk --lang js",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.copySDK(lang) },
	}
	c.Flags().StringVar(&lang, "lang", "", "copy the SDK for this `LANGUAGE`: go or js (default: go beside a go.mod, else js)")
	return c
}

func (a *app) copySDK(lang string) error {
	language, err := scaffold.Of(a.dir)
	if lang != "" {
		language, err = scaffold.Named(lang)
	}
	if err != nil {
		return usagef("%v", err)
	}
	next, err := language.WriteSDK(a.dir)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Wrote %s. Once your code imports the SDK, run:\n\n  %s\n",
		filepath.Join(a.dir, scaffold.SDKFolder), strings.Join(next, "\n  "))
	return nil
}
