package cli

import (
	"errors"
	"flag"
	"slices"
	"strings"
	"time"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/worker"
	"github.com/wavepipe/wavepipe/plugins/host"
)

const defaultPluginTimeout = time.Minute

var (
	fileTypes = []string{"asm", "obj", "hsaco", "null"}
	levels    = []string{"0", "1", "2", "3", "s", "z"}
)

// command is a parsed command line.
type command struct {
	tool    Tool
	call    *worker.Call
	warm    *driver.Driver // a worker's
	request *host.Request

	inputs                              []string
	output, report, assembly, resources string
	text                                bool
	remarks                             remarkOptions
	summary, profile                    string
	inProcess                           bool

	// sources are -passes and -passes-file in order.
	sources    []source
	prologue   prologue
	runPasses  []string
	libraries  []string
	plugins    []string
	globalISel bool
}

// source is a pipeline's text, or the file that has it.
type source struct{ text, path string }

// parseCommand first does without the many rare flags, since defining them costs a twentieth of a small compile.
func parseCommand(tool Tool, call *worker.Call) (*command, error) {
	c, err := parseFlags(tool, call, slices.ContainsFunc(call.Args, asksForHelp))
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		return parseFlags(tool, call, true)
	}
	return c, err
}

func asksForHelp(arg string) bool { return arg == "-h" || strings.HasSuffix(arg, "-help") }

func parseFlags(tool Tool, call *worker.Call, rare bool) (c *command, err error) {
	c = &command{tool: tool, call: call, request: &host.Request{
		Action: tool.action, Instruments: &host.Instruments{}, PluginTimeoutMs: defaultPluginTimeout.Milliseconds(),
	}}
	if c.inputs, err = c.flags(rare).Parse(call.Args, call.Out()); err != nil {
		return nil, err
	}
	r := c.request
	r.Prologue, r.WantAssembly, r.WantRemarks = c.prologue.String(), c.assembly != "", c.remarks.wanted()
	r.WantResources = c.resources != "" || c.remarks.printsResources()
	r.Bitcode = !c.text && (r.Bitcode || c.tool == Opt && strings.HasSuffix(c.output, ".bc"))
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

func (c *command) flags(rare bool) *flags.Set {
	f := flags.New(c.tool.name, "[flags] [input...]\n\n"+c.tool.purpose+
		" With no input, or -, read standard input. Several are joined into one module.")
	c.targetFlags(f)
	if c.tool == LLC {
		c.compilerFlags(f)
	} else {
		f.BoolVar(&c.text, "S", false, "write text, even to a file that is named .bc")
		f.BoolVar(&c.request.Bitcode, "emit-bc", false, "write bitcode, whatever the file is named")
		f.Action("disable-output", "write nothing", func() { c.request.FileType = host.NoFile })
		f.Each("p", "", c.addPasses)
	}
	c.pipelineFlags(f)
	c.instrumentFlags(f)
	c.prologueFlags(f)
	if rare {
		c.remarks.flags(f)
		f.StringVar(&c.summary, "info-output-file", "", "write -stats and -time-passes to a `FILE`")
		c.editFlags(f)
		idleFlags(f)
	}
	f.StringVar(&c.profile, "cpu-profile", "", "")
	return f
}

func (c *command) addPasses(text string) { c.sources = append(c.sources, source{text: text}) }

func (c *command) targetFlags(f *flags.Set) {
	r := c.request
	f.StringVar(&c.output, "o", "", "the `FILE` for the output; - is standard output")
	f.StringVar(&r.Triple, "mtriple", "",
		"the `TRIPLE`: amdgcn, amdgcn-amd-amdhsa, -amdpal, -mesa3d or r600 (default: the module's)")
	f.StringVar(&r.Arch, "march", "", "the `ARCH`, amdgcn or r600, in place of the triple's first part")
	f.StringVar(&r.Cpu, "mcpu", "", "the `CHIP`; help lists them (default: the module's)")
	f.Each("mattr", "`SWITCHES` such as +wavefrontsize64,-xnack", func(list string) {
		r.Features = strings.TrimPrefix(r.Features+","+list, ",")
	})
	f.Choice("O", "the optimisation `LEVEL`, from -O0 to -O3, -Os or -Oz", levels, func(i int) { r.Level = "O" + levels[i] })
	f.Number("amdhsa-code-object-version", "version `N`, 4, 5 or 6 (default: the module's, or 6)", 1,
		func(n int) { r.CodeObjectVersion = int32(n) })
	driver.LibraryFlags(f, r)
	f.Each("link-bitcode", "link what is needed from a library's `FILE`; may be repeated",
		func(path string) { c.libraries = append(c.libraries, path) })
	f.Number("j", "compile at most `N` functions at once (default: one for each processor)", 0,
		func(n int) { r.Workers = int32(n) })
	f.BoolVar(&c.inProcess, "in-process", false, "run a built-in subtarget with no child process")
}

func (c *command) compilerFlags(f *flags.Set) {
	r := c.request
	f.Choice("filetype", "the `KIND` of output: asm, obj, hsaco (a loadable code object) or null", fileTypes,
		func(i int) { r.FileType = host.FileType(i) })
	f.BoolVar(&r.VerifyMachine, "verify-machineinstrs", false, "check the machine IR after each pass")
	f.List(&c.runPasses, "run-pass", "run only this `PASS`; may be repeated")
	f.StringVar(&r.StartBefore, "start-before", "", "skip the pipeline up to this `PASS`")
	f.StringVar(&r.StartAfter, "start-after", "", "skip the pipeline up to and including this `PASS`")
	f.StringVar(&r.StopBefore, "stop-before", "", "write the IR or machine IR that this `PASS` would get")
	f.StringVar(&r.StopAfter, "stop-after", "", "write the IR or machine IR that this `PASS` leaves")
	f.BoolVar(&c.globalISel, "global-isel", false, "the same as -preset=global-isel")
	f.StringVar(&c.assembly, "asm-output", "", "also write the assembly to a `FILE`")
	f.StringVar(&c.resources, "resource-output", "", "write each function's registers, memory and spills to a `FILE` of JSON")
}

func (c *command) pipelineFlags(f *flags.Set) {
	r := c.request
	f.Each("passes", "the `PIPELINE` to run, or edits of the default one", c.addPasses)
	f.Each("passes-file", "the same, from a `FILE`",
		func(path string) { c.sources = append(c.sources, source{path: path}) })
	f.StringVar(&r.Preset, "preset", "", "the `NAME` of a pipeline in place of the default")
	f.Action("print-passes", "list the passes, their options, the extension points and the presets",
		func() { r.Query = host.ListPasses })
	f.Action("print-pipeline-passes", "print the pipeline as -passes takes it", func() { r.Query = host.PrintPipeline })
	f.Each("load-pass-plugin", "add the passes and subtargets of an `EXECUTABLE`; may be repeated",
		func(path string) { c.plugins = append(c.plugins, path) })
	f.Func("plugin-timeout", "the `TIME` for one call of a pass plugin, such as 30s; 0 is no limit (default 1m)",
		c.setPluginTimeout)
}

func (c *command) setPluginTimeout(value string) error {
	limit, err := time.ParseDuration(value)
	if err != nil {
		limit, err = time.ParseDuration(value + "s")
	}
	if err != nil || limit < 0 {
		return errors.New("it takes a time such as 30s or 500ms")
	}
	c.request.PluginTimeoutMs = (limit + time.Millisecond - 1).Milliseconds()
	c.request.SubtargetTimeoutMs = c.request.PluginTimeoutMs
	return nil
}

func (c *command) instrumentFlags(f *flags.Set) {
	in := c.request.Instruments
	f.BoolVar(&c.request.VerifyEach, "verify-each", false, "check the code after each pass")
	f.List(&in.PrintBefore, "print-before", "dump the code before these `PASSES`")
	f.List(&in.PrintAfter, "print-after", "dump the code after these `PASSES`")
	f.Action("print-before-all", "dump the code before each pass", func() { in.PrintBefore = append(in.PrintBefore, "*") })
	f.Action("print-after-all", "dump the code after each pass", func() { in.PrintAfter = append(in.PrintAfter, "*") })
	f.BoolFunc("print-changed", "dump the code after each pass that changes it; =diff shows the change", changedFlag(in))
	f.List(&in.Functions, "filter-print-funcs", "dump and report only the functions with these `NAMES`")
	f.BoolFunc("time-passes", "print the time spent in each pass; =json as JSON", summaryFlag(in, &in.TimePasses))
	f.BoolFunc("stats", "print what the passes have counted; =json as JSON", summaryFlag(in, &in.Statistics))
	f.Number("opt-bisect-limit", "skip optional passes after the first `N`; -1 only numbers them", -1,
		func(n int) { in.BisectLimit = new(int64(n)) })
	f.Each("report", "write an HTML `FILE` of what each pass did", func(path string) { c.report, in.Report = path, true })
}
