package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/plugins/host"
)

const defaultPluginTimeout = time.Minute

var fileTypes = []string{"asm", "obj", "hsaco", "null"}

// command is a parsed command line.
type command struct {
	tool    Tool
	request *host.Request

	input, output string
	report        string
	profile       string
	inProcess     bool
	help, version bool

	// sources are -passes and -passes-file in order; edits come from LLVM's flags and follow them.
	sources    []source
	edits      []string
	runPasses  []string
	libraries  []string
	plugins    []string
	globalISel bool
	// explicitLimit bounds an outside subtarget, whose one call is the whole compile.
	explicitLimit time.Duration
}

// source is a pipeline's text, or the file that has it.
type source struct{ text, path string }

func parseCommand(tool Tool, args []string) (*command, error) {
	c := &command{tool: tool, request: &host.Request{
		Action: tool.action, Instruments: &host.Instruments{}, PluginTimeoutMs: defaultPluginTimeout.Milliseconds(),
	}}
	inputs, err := flags.Parse(c.flags(), args)
	switch {
	case err != nil:
		return nil, err
	case len(inputs) > 1:
		return nil, fmt.Errorf("there is one input, and both %s and %s were given; -link-bitcode adds libraries", inputs[0], inputs[1])
	case len(inputs) == 1:
		c.input = inputs[0]
	}
	r := c.request
	if c.globalISel {
		if r.Preset != "" && r.Preset != "global-isel" {
			return nil, errors.New("-global-isel selects a preset, and cannot go with -preset")
		}
		r.Preset = "global-isel"
	}
	if len(c.runPasses) > 0 {
		if len(c.sources) > 0 || r.StartBefore+r.StartAfter+r.StopBefore+r.StopAfter != "" {
			return nil, errors.New("-run-pass cannot go with -passes, -start-* or -stop-*")
		}
		c.sources = []source{{text: strings.Join(c.runPasses, ",")}}
	}
	return c, nil
}

func (c *command) flags() []flags.Flag {
	list := c.targetFlags()
	if c.tool == LLC {
		list = append(list, c.compilerFlags()...)
	} else {
		list = append(list, c.optimizerFlags()...)
	}
	list = append(append(list, c.pipelineFlags()...), c.instrumentFlags()...)
	return append(append(list, llvmFlags()...),
		flags.Switch("version", "print the version", &c.version),
		flags.Switch("help", "print this list", &c.help),
		flags.Switch("h", "", &c.help),
		flags.Text("cpu-profile", "FILE", "", &c.profile),
	)
}

func (c *command) targetFlags() []flags.Flag {
	r := c.request
	levels := []string{"0", "1", "2", "3"}
	return []flags.Flag{
		flags.Text("o", "FILE", "where the output goes; - is standard output", &c.output),
		flags.Text("mtriple", "TRIPLE", "amdgcn, amdgcn-amd-amdhsa, -amdpal, -mesa3d or r600 (default: the module's)", &r.Triple),
		flags.Text("march", "ARCH", "amdgcn or r600, in place of the triple's first part", &r.Arch),
		flags.Text("mcpu", "CHIP", "the chip; help lists them (default: the module's)", &r.Cpu),
		flags.Each("mattr", "+A,-B", "switches such as +wavefrontsize64 and -xnack", func(list string) {
			r.Features = strings.TrimPrefix(r.Features+","+list, ",")
		}),
		flags.Choice("O", "the optimisation level, as in -O2", levels, func(i int) { r.Level = "O" + levels[i] }),
		flags.Number("amdhsa-code-object-version", "5 or 6 (default: the module's, or 6)", 1, func(n int) { r.CodeObjectVersion = int32(n) }),
		flags.Switch("link-builtins", "link the built-in OpenCL library", &r.LinkBuiltins),
		flags.Each("link-bitcode", "FILE", "link what is needed from a library; may be repeated", func(path string) { c.libraries = append(c.libraries, path) }),
		flags.Number("j", "compile at most N functions at once (default: one for each processor)", 0, func(n int) { r.Workers = int32(n) }),
		flags.Switch("in-process", "run a built-in subtarget with no child process", &c.inProcess),
	}
}

func (c *command) compilerFlags() []flags.Flag {
	r := c.request
	return []flags.Flag{
		flags.Choice("filetype", "assembly, an object, a loadable code object, or nothing", fileTypes,
			func(i int) { r.FileType = host.FileType(i) }),
		flags.Switch("verify-machineinstrs", "check the machine IR after each pass", &r.VerifyMachine),
		flags.List("run-pass", "PASS", "run only this pass; may be repeated", &c.runPasses),
		flags.Text("start-before", "PASS", "skip the pipeline up to this pass", &r.StartBefore),
		flags.Text("start-after", "PASS", "skip the pipeline up to and including this pass", &r.StartAfter),
		flags.Text("stop-before", "PASS", "write the IR or machine IR that this pass would get", &r.StopBefore),
		flags.Text("stop-after", "PASS", "write the IR or machine IR that this pass leaves", &r.StopAfter),
		flags.Switch("global-isel", "the same as -preset=global-isel", &c.globalISel),
		{Name: "amdgpu-scalarize-global-loads", Doc: "=false keeps loads of global memory on the vector unit", Set: func(value string) error {
			if c.edits = nil; value == "false" {
				c.edits = []string{"set(select<no-scalar-global-loads>)"}
			}
			return nil
		}},
	}
}

func (c *command) optimizerFlags() []flags.Flag {
	return []flags.Flag{
		flags.Action("S", "write text, which is all that opt writes", func() {}),
		flags.Action("disable-output", "write nothing", func() { c.request.FileType = host.NoFile }),
		flags.Each("p", "PIPELINE", "", func(text string) { c.sources = append(c.sources, source{text: text}) }),
	}
}

func (c *command) pipelineFlags() []flags.Flag {
	r := c.request
	return []flags.Flag{
		flags.Each("passes", "PIPELINE", "the passes to run, or edits of the default ones", func(text string) { c.sources = append(c.sources, source{text: text}) }),
		flags.Each("passes-file", "FILE", "the same, from a file", func(path string) { c.sources = append(c.sources, source{path: path}) }),
		flags.Text("preset", "NAME", "a named pipeline in place of the default", &r.Preset),
		flags.Action("print-passes", "list the passes, their options, the extension points and the presets", func() { r.Query = host.ListPasses }),
		flags.Action("print-pipeline-passes", "print the pipeline as -passes takes it", func() { r.Query = host.PrintPipeline }),
		flags.Each("load-pass-plugin", "EXECUTABLE", "add a plugin's passes and subtargets; may be repeated", func(path string) { c.plugins = append(c.plugins, path) }),
		{Name: "plugin-timeout", Value: "TIME", Doc: "the limit on one call of a pass plugin, such as 30s; 0 is none (default 1m)", Set: func(value string) error {
			limit, err := time.ParseDuration(value)
			if err != nil {
				limit, err = time.ParseDuration(value + "s")
			}
			if err != nil || limit < 0 {
				return fmt.Errorf("takes a time such as 30s or 500ms, not '%s'", value)
			}
			c.explicitLimit = limit
			r.PluginTimeoutMs = (limit + time.Millisecond - 1).Milliseconds()
			return nil
		}},
	}
}

func (c *command) instrumentFlags() []flags.Flag {
	in := c.request.Instruments
	return []flags.Flag{
		flags.Switch("verify-each", "check the code after each pass", &c.request.VerifyEach),
		flags.List("print-before", "PASSES", "dump the code before these passes", &in.PrintBefore),
		flags.List("print-after", "PASSES", "dump the code after these passes", &in.PrintAfter),
		flags.Action("print-before-all", "dump the code before each pass", func() { in.PrintBefore = append(in.PrintBefore, "*") }),
		flags.Action("print-after-all", "dump the code after each pass", func() { in.PrintAfter = append(in.PrintAfter, "*") }),
		flags.Switch("print-changed", "dump the code after each pass that changes it", &in.PrintChanged),
		flags.List("filter-print-funcs", "NAMES", "dump and report only these functions", &in.Functions),
		flags.Switch("time-passes", "print the time spent in each pass", &in.TimePasses),
		flags.Switch("stats", "print what the passes have counted", &in.Statistics),
		flags.Number("opt-bisect-limit", "skip optional passes after the first N; -1 only numbers them", -1, func(n int) { in.BisectLimit = new(int64(n)) }),
		flags.Each("report", "FILE", "write an HTML report of what each pass did", func(path string) { c.report, in.Report = path, true }),
	}
}
