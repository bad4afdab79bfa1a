package driver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/suggest"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/pipeline"
)

const (
	defaultTriple            = "amdgcn-amd-amdhsa"
	defaultCodeObjectVersion = 6
	// hsaFeatures are the switches that the HSA runtime sets.
	hsaFeatures = "+flat-for-global,+unaligned-access-mode"
)

// Find returns the subtarget that has a chip.
func Find(subtargets []pipeline.Subtarget, cpu string) (pipeline.Subtarget, error) {
	var names []string
	for _, s := range subtargets {
		if slices.Contains(s.Chips, cpu) {
			return s, nil
		}
	}
	for _, s := range subtargets {
		names = append(names, s.Chips...)
	}
	return pipeline.Subtarget{}, fmt.Errorf("unknown chip '%s'%s", cpu, cmp.Or(suggest.Hint(cpu, names), "; -mcpu=help lists them"))
}

func isAMDArch(arch string) bool { return arch == "amdgcn" || arch == "r600" }

// chooseTarget settles the triple and the chip from the flags and the module, and composes the subtarget.
func (c *compile) chooseTarget(d *Driver) error {
	m := c.job.Module
	if m == nil {
		m = ir.NewModule()
	}
	if c.Triple != "" && m.DataLayout == "" { // then nothing in the module depends on its triple
		m.Triple = ""
	}
	if err := m.CheckTriple(); err != nil {
		return err
	}
	cpu := cmp.Or(c.Cpu, c.saved.cpu(), moduleCPU(m))
	triple := cmp.Or(c.Triple, m.Triple)
	if c.Arch != "" {
		triple = strings.Join(append([]string{c.Arch}, strings.Split(triple, "-")[1:]...), "-")
	}
	if subtarget, _ := Find(d.Subtargets, cpu); triple == "" && subtarget.Arch == "r600" {
		triple = subtarget.Arch
	}
	arch, os, err := ParseTriple(cmp.Or(triple, defaultTriple))
	if err != nil {
		return err
	}
	subtarget, err := Find(d.Subtargets, cmp.Or(cpu, genericCPU(arch, os)))
	if err != nil {
		return err
	}
	if subtarget.Arch != arch {
		return fmt.Errorf("%s needs -mtriple=%s, and the triple is %s", cpu, subtarget.Arch, triple)
	}
	selection := selectionOf(cmp.Or(cpu, genericCPU(arch, os)), os, joinFeatures(c.saved.features(), c.Features))
	if c.instance, err = d.instanceOf(subtarget, selection); err != nil {
		return err
	}
	c.catalogue = c.instance.catalogue
	c.job.Env.OS, c.job.Env.Triple = os, cmp.Or(triple, defaultTriple)
	if !c.optimizes() || triple != "" {
		m.Triple = c.job.Env.Triple
	}
	if arch == "r600" && m.Types.Bits(ir.Ptr(0)) != 32 {
		m.Types.SetPointerBits(32)
	}
	if err := c.chooseVersion(m); err != nil {
		return err
	}
	if c.optimizes() && c.Cpu == "" && (cpu == "" || mixesCPUs(m, cpu)) {
		return nil // the passes must suit every chip
	}
	return c.chooseFeatures(m)
}

func selectionOf(cpu string, os pipeline.OS, features string) pipeline.Selection {
	if os == pipeline.HSA {
		features = joinFeatures(hsaFeatures, features)
	}
	return pipeline.Selection{CPU: cpu, OS: os, Features: features}
}

// ParseTriple returns a triple's first part and its runtime.
func ParseTriple(triple string) (arch string, os pipeline.OS, err error) {
	parts := strings.Split(triple, "-")
	if !isAMDArch(parts[0]) {
		return "", 0, fmt.Errorf("cannot compile for '%s': the triple must begin with amdgcn or r600", triple)
	}
	for _, part := range parts[1:] {
		name := part
		if strings.HasPrefix(part, "amd") || strings.HasPrefix(part, "mesa3d") { // a runtime may end in its version
			name = strings.TrimRight(part, "0123456789.")
		}
		switch name {
		case "amdhsa":
			os = pipeline.HSA
		case "amdpal":
			os = pipeline.PAL
		case "mesa3d":
			os = pipeline.Mesa3D
		case "amd", "mesa", "amdgiz":
		default: // any vendor, system and environment will do, as in LLVM, but for a slip of the pen
			if hint := suggest.Hint(part, []string{"amdhsa", "amdpal", "mesa3d"}); hint != "" {
				return "", 0, fmt.Errorf("unknown part '%s' in the triple '%s'%s", part, triple, hint)
			}
		}
	}
	return parts[0], os, nil
}

func genericCPU(arch string, os pipeline.OS) string {
	switch {
	case arch == "r600":
		return "cypress"
	case os == pipeline.HSA:
		return "generic-hsa"
	}
	return isa.GenericChip
}

// cpuOf returns the chip that a definition was built for, or "" if any will do.
func cpuOf(f *ir.Func) string {
	cpu, _ := f.Attrs.Fn.Text("target-cpu")
	if f.IsDeclaration() || cpu == isa.GenericChip || cpu == "generic-hsa" {
		return ""
	}
	return cpu
}

func moduleCPU(m *ir.Module) string {
	for _, f := range m.Funcs {
		if cpu := cpuOf(f); cpu != "" {
			return cpu
		}
	}
	return ""
}

func mixesCPUs(m *ir.Module, cpu string) bool {
	return slices.ContainsFunc(m.Funcs, func(f *ir.Func) bool { return cmp.Or(cpuOf(f), cpu) != cpu })
}

func (c *compile) chooseVersion(m *ir.Module) error {
	version := int(c.CodeObjectVersion)
	if flag, ok := m.Flag("amdhsa_code_object_version").Int(); ok && flag != 0 {
		if version != 0 && version != int(flag/100) {
			return m.Errorf(nil, "the module is for code object version %d, and version %d was asked for", flag/100, version)
		}
		version = int(flag / 100)
	}
	if version == 5 && c.CodeObjectVersion == 0 && strings.HasSuffix(c.instance.CPU, "-generic") {
		version = 6 // which differs only in that it can name such a target
	}
	version = cmp.Or(version, defaultCodeObjectVersion)
	if (version < 4 || version > 6) && !c.optimizes() {
		if c.job.Env.OS == pipeline.HSA {
			return m.Errorf(nil, "code object version %d is not supported; use 4, 5 or 6", version)
		}
		version = defaultCodeObjectVersion
	}
	c.job.Env.CodeObjectVersion = version
	return nil
}

// chooseFeatures refuses functions that were built for another chip or with contrary switches.
// The switches that a whole code object shares pass from the functions to the module.
func (c *compile) chooseFeatures(m *ir.Module) (err error) {
	in := c.instance
	asked, shared := switches(c.Features), map[string]bool{}
	var sharedList []string
	checked := map[string]bool{"": true}
	for _, f := range m.Funcs {
		if cpu := cpuOf(f); cpu != "" && cpu != in.CPU && (in.chip == nil || !in.chip.RunsCodeOf(cpu)) {
			return f.Errorf(0, "its \"target-cpu\" is %s, and the chip is %s; build the IR for that chip or for none", cpu, in.CPU)
		}
		features := featuresOf(f)
		if checked[features] {
			continue
		}
		checked[features] = true
		if _, err := in.targetWith(features); err != nil {
			return f.Errorf(0, "in \"target-features\": %v", err)
		}
		own := switches(features)
		for _, name := range [...]string{"xnack", "sramecc", "wavefrontsize64", "cumode", "tgsplit"} {
			on, said := own[name]
			if wanted, ok := asked[name]; said && ok && wanted != on {
				return f.Errorf(0, "its \"target-features\" have %s, and -mattr has %s", spellSwitch(name, on), spellSwitch(name, wanted))
			}
			earlier, seen := shared[name]
			switch {
			case !said || name != "xnack" && name != "sramecc":
			case !seen:
				shared[name], sharedList = on, append(sharedList, spellSwitch(name, on))
			case earlier != on:
				return f.Errorf(0, "its \"target-features\" have %s, and an earlier function's have %s", spellSwitch(name, on), spellSwitch(name, earlier))
			}
		}
	}
	c.sharedFeatures = strings.Join(sharedList, ",")
	c.job.TargetOf = func(f *ir.Func) (*isa.Target, error) {
		target, err := in.targetWith(joinFeatures(c.sharedFeatures, featuresOf(f)))
		if err != nil {
			return nil, f.Errorf(0, "in \"target-features\": %v", err)
		}
		return target, nil
	}
	if c.job.Target, err = in.targetWith(c.sharedFeatures); err != nil {
		return err
	}
	return c.readMachineFuncs()
}

func featuresOf(f *ir.Func) string {
	if f.IsDeclaration() {
		return ""
	}
	features, _ := f.Attrs.Fn.Text("target-features")
	return features
}

// switches reads a list of features, with wave32 as the absence of wave64.
func switches(list string) map[string]bool {
	set := map[string]bool{}
	for item := range strings.SplitSeq(list, ",") {
		set[strings.TrimLeft(item, " +-")] = !strings.HasPrefix(item, "-")
	}
	if size := isa.AskedWaveSize(list); size != 0 {
		set["wavefrontsize64"] = size == 64
	} else {
		delete(set, "wavefrontsize64")
	}
	return set
}

func spellSwitch(name string, on bool) string {
	switch {
	case on:
		return "+" + name
	case name == "wavefrontsize64":
		return "+wavefrontsize32"
	}
	return "-" + name
}
