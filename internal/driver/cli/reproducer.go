package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/plugins/host"
)

// reproducerVariable names the folder for reproducers, or is "off".
const reproducerVariable = "WAVEPIPE_REPRODUCERS"

// explainFailure returns the notes that follow the message of a failed pass.
func (c *command) explainFailure(response *host.Response) string {
	if response.FailedPipeline+response.Stack == "" {
		return ""
	}
	var notes string
	if response.Stack != "" && (response.StackIsPlugins || os.Getenv("WAVEPIPE_STACK") != "") {
		notes = "\n" + strings.TrimRight(response.Stack, "\n")
	}
	if os.Getenv(reproducerVariable) == "off" {
		return notes
	}
	arguments, err := c.writeReproducer(response)
	if err != nil {
		return fmt.Sprintf("%s\nnote: no reproducer was written (%v); %s chooses its folder", notes, err, reproducerVariable)
	}
	return fmt.Sprintf("%s\nnote: to see this again, run: %s %s", notes, flags.Quote(os.Args[0]), flags.Quote("@"+arguments))
}

// writeReproducer copies all that the compile read into a new folder, and returns its file of arguments.
func (c *command) writeReproducer(response *host.Response) (arguments string, err error) {
	folder, err := os.MkdirTemp(os.Getenv(reproducerVariable), "wavepipe-reproducer-")
	if err != nil {
		return "", err
	}
	folder, _ = filepath.Abs(folder) // on failure the name stays relative
	keep := func(name string, file *host.File) string {
		data, readError := file.Contents()
		if err == nil {
			err = readError
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name), data, 0o666)
		}
		return flags.OwnFolder + "/" + name // so that the folder can be moved
	}
	r := c.request
	lines := []string{"# wavepipe reproducer, version 1"}
	add := func(flag, value string) {
		if value != "" && value != "0" && value != "false" {
			lines = append(lines, flags.Quote(flag+value))
		}
	}
	add("-mtriple=", r.Triple)
	add("-march=", r.Arch)
	add("-mcpu=", r.Cpu)
	add("-mattr=", r.Features)
	add("-amdhsa-code-object-version=", fmt.Sprint(r.CodeObjectVersion))
	add("-link-builtins=", fmt.Sprint(r.LinkBuiltins))
	add("-link-rocm=", r.LinkRocm)
	add("-verify-each=", fmt.Sprint(r.VerifyEach))
	add("-verify-machineinstrs=", fmt.Sprint(r.VerifyMachine))
	add("-", r.Level)
	add("-preset=", r.Preset)
	if c.tool == LLC {
		add("-filetype=", fileTypes[r.FileType])
	}
	if limit := r.Instruments.BisectLimit; limit != nil {
		add("-opt-bisect-limit", fmt.Sprint("=", *limit))
	}
	for _, plugin := range r.Plugins {
		add("-load-pass-plugin=", plugin)
		add("-plugin-timeout=", fmt.Sprint(r.PluginTimeoutMs, "ms"))
	}
	for i, library := range r.Link {
		add("-link-bitcode=", keep(fmt.Sprintf("library%d%s", i+1, filepath.Ext(library.Name)), library))
	}
	pipelines := slices.Concat(r.Pipelines, r.Edits)
	if response.FailedPipeline != "" && r.StartBefore+r.StartAfter == "" {
		pipelines = []*host.File{{Data: []byte("version 1\n" + response.FailedPipeline + "\n")}}
	} else {
		add("-start-before=", r.StartBefore)
		add("-start-after=", r.StartAfter)
		add("-stop-before=", r.StopBefore)
		add("-stop-after=", r.StopAfter)
	}
	for i, file := range pipelines {
		add("-passes-file=", keep(fmt.Sprintf("passes%d.pipeline", i+1), file))
	}
	add("-o=", flags.OwnFolder+"/output")
	if r.Input != nil {
		add("", keep("input"+filepath.Ext(r.Input.Name), r.Input))
	}
	for i, file := range r.Merge {
		add("", keep(fmt.Sprintf("input%d%s", i+2, filepath.Ext(file.Name)), file))
	}
	if response.Stack != "" {
		keep("stack.txt", &host.File{Data: []byte(response.Stack)})
	}
	keep("arguments", &host.File{Data: []byte(strings.Join(lines, "\n") + "\n")})
	if err != nil {
		os.RemoveAll(folder)
	}
	return filepath.Join(folder, "arguments"), err
}
