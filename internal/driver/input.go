package driver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/bitcode"
	"github.com/wavepipe/wavepipe/ir/link"
	irtext "github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/mir"
	mirtext "github.com/wavepipe/wavepipe/mir/text"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/host"
)

// savedState is an input of machine IR, whose functions are read once their targets are known.
type savedState struct{ *mirtext.File }

func (s *savedState) cpu() string {
	if s == nil {
		return ""
	}
	return s.CPU
}

func (s *savedState) features() string {
	if s == nil {
		return ""
	}
	return s.Features
}

func (c *compile) read() error {
	if c.job.Module != nil || c.Input == nil && c.Query != host.NoQuery {
		return nil
	}
	if c.Input == nil {
		return errors.New("the request has no input")
	}
	data, err := c.Input.Contents()
	if err != nil {
		return err
	}
	if c.job.InputBytes = sizeAsText(data); !mirtext.IsFile(data) {
		if c.job.Module, err = readModule(c.Input, data); err != nil {
			return err
		}
		others, err := c.readModules(c.Merge)
		if err != nil {
			return err
		}
		return link.Modules(c.job.Module, others...)
	}
	if len(c.Merge) > 0 {
		return errors.New("machine IR cannot be joined with other inputs")
	}
	file, err := mirtext.ParseFile(c.Input.Name, data)
	if err != nil {
		return err
	}
	c.saved, c.job.Module = &savedState{file}, file.Module
	if c.Cpu != "" && file.CPU != "" && c.Cpu != file.CPU {
		return file.Module.Errorf(nil, "this machine IR is for %s, and the chip is %s", file.CPU, c.Cpu)
	}
	return nil
}

// sizeAsText lets a module have about the same budget in both its forms.
func sizeAsText(data []byte) int {
	const denser = 6
	if bitcode.Is(data) {
		return denser * len(data)
	}
	return len(data)
}

// readModule picks the reader by the file's content.
func readModule(file *host.File, data []byte) (*ir.Module, error) {
	switch {
	case bitcode.Is(data):
		return bitcode.Parse(file.Name, data)
	case file.Path != "": // so the bytes are not the caller's
		return irtext.ParseOwned(file.Name, data)
	}
	return irtext.Parse(file.Name, data)
}

func (c *compile) readModules(files []*host.File) ([]*ir.Module, error) {
	modules := make([]*ir.Module, len(files))
	for i, file := range files {
		data, err := file.Contents()
		if err == nil {
			c.job.InputBytes += sizeAsText(data)
			modules[i], err = readModule(file, data)
		}
		if err != nil {
			return nil, err
		}
	}
	return modules, nil
}

// link joins the libraries to the module.
func (c *compile) link() error {
	if !c.links() {
		return nil
	}
	if c.saved != nil {
		return errors.New("libraries cannot be linked to machine IR")
	}
	c.job.InputBytes = c.job.Size()
	rocm, err := c.rocmFiles()
	if err != nil {
		return err
	}
	libraries, err := c.readModules(slices.Concat(c.Link, rocm))
	if err != nil {
		return err
	}
	if c.LinkBuiltins {
		link.Builtins(c.job.Module)
		defer link.Builtins(c.job.Module) // for what the libraries leave undefined
	}
	return link.Libraries(c.job.Module, libraries...)
}

func (c *compile) links() bool { return len(c.Link) > 0 || c.LinkBuiltins || c.LinkRocm != "" }

// afterLink puts before a pipeline the passes that inline library code and fold its control
// constants. Without them, code for other chips would reach the back end.
func (c *compile) afterLink(defaults pipeline.Defaults, p pipeline.Pipeline) (pipeline.Pipeline, error) {
	inlines := slices.ContainsFunc(p, func(s pipeline.Step) bool { return s.Pass.Name == "inline" })
	if _, ok := c.instance.presets["link"]; !ok || !c.links() || inlines || c.saved != nil {
		return p, nil
	}
	first, err := c.build(defaults, []pipeline.Source{{Name: "-link-bitcode", Text: "preset<link>"}})
	return slices.Concat(first, p), err
}

func (c *compile) readMachineFuncs() (err error) {
	if c.saved != nil {
		c.job.Machine, c.job.Props, err = c.saved.Funcs(c.job.TargetOf)
		err = cmp.Or(err, c.saved.Verify(c.job.Machine))
	}
	return err
}

// print writes what a pipeline leaves when it stops before emitting a file.
func (c *compile) print(props mir.Properties) ([]byte, error) {
	m := c.job.Module
	if props&mir.Selected != 0 {
		if slices.ContainsFunc(c.job.Machine, func(f *mir.Func) bool { return f != nil && f.Own != nil }) {
			return nil, fmt.Errorf("the machine code of %s cannot be stored before it is emitted; -print-after shows it", c.instance.CPU)
		}
		return mirtext.PrintFile(m, c.instance.CPU, joinFeatures(c.saved.features(), c.Features), c.job.Machine), nil
	}
	for _, f := range m.Funcs {
		if err := f.Materialize(); err != nil {
			return nil, err
		}
	}
	if c.Bitcode {
		return bitcode.Write(m)
	}
	return irtext.Print(m), nil
}
