package driver

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/plugins/host"
)

// UsualROCm stands for no root in particular.
const UsualROCm = "auto"

// findROCm returns the folder of ROCm's device libraries: in or under a root, or where ROCm, conda and Linux distributions put them.
func findROCm(root string) (string, error) {
	roots := []string{root}
	if root == UsualROCm {
		roots = []string{
			os.Getenv("HIP_DEVICE_LIB_PATH"), os.Getenv("DEVICE_LIB_PATH"), os.Getenv("ROCM_PATH"), os.Getenv("CONDA_PREFIX"),
			"/opt/rocm", "/usr", "/usr/lib64/rocm",
		}
	}
	for _, root := range slices.DeleteFunc(roots, func(root string) bool { return root == "" }) {
		for _, under := range [...]string{
			".", "amdgcn/bitcode", "lib/amdgcn/bitcode", "lib*/*/amdgcn/bitcode",
			"lib/llvm*/lib/clang/*/lib/amdgcn/bitcode", "lib/llvm*/lib/clang/*/amdgcn/bitcode", "llvm/lib/clang/*/amdgcn/bitcode",
		} {
			if found, _ := fs.Glob(os.DirFS(root), path.Join(under, "ocml.bc")); len(found) > 0 { // the pattern is well formed
				return filepath.Abs(filepath.Join(root, path.Dir(slices.Max(found))))
			}
		}
	}
	if root != UsualROCm {
		return "", fmt.Errorf("there is no ocml.bc in %s, or in its amdgcn/bitcode or lib/amdgcn/bitcode", root)
	}
	return "", errors.New("cannot find ROCm's device libraries; name their folder with -link-rocm=FOLDER, or set ROCM_PATH")
}

// rocmFiles returns the libraries, and the control files that suit the chip and the module.
func (c *compile) rocmFiles() (files []*host.File, err error) {
	if c.LinkRocm == "" {
		return nil, nil
	}
	m, target := c.job.Module, c.job.Target
	if target == nil || !strings.HasPrefix(target.Name, "gfx") {
		return nil, errors.New("-link-rocm needs a chip; name one with -mcpu")
	}
	folder, err := findROCm(c.LinkRocm)
	if err != nil {
		return nil, err
	}
	defined := slices.DeleteFunc(slices.Clone(m.Funcs), (*ir.Func).IsDeclaration)
	waveSize := target.WaveSize
	for i, f := range defined {
		own, err := c.job.TargetOf(f)
		if err != nil {
			return nil, err
		} else if i > 0 && own.WaveSize != waveSize {
			return nil, f.Errorf(0, "-link-rocm needs one wave size, and this function's differs from that of %s", defined[0].Name)
		}
		waveSize = own.WaveSize
	}
	all := func(key, prefix string) bool { // one function that wants exact results gets them for all
		return len(defined) > 0 && !slices.ContainsFunc(defined, func(f *ir.Func) bool {
			text, _ := f.Attrs.Fn.Text(key)
			return !strings.HasPrefix(text, prefix)
		})
	}
	control := func(name string, on bool) string {
		return "oclc_" + name + map[bool]string{true: "_on", false: "_off"}[on]
	}
	needed := []string{"ocml", "ockl", "oclc_isa_version_" + strings.TrimPrefix(target.Name, "gfx"), control("wavefrontsize64", waveSize == 64)}
	optional := []string{ // not every release of ROCm has these
		fmt.Sprintf("oclc_abi_version_%d00", c.job.Env.CodeObjectVersion), control("correctly_rounded_sqrt", true),
		control("daz_opt", all("denormal-fp-math-f32", "preserve-sign") || all("denormal-fp-math", "preserve-sign")),
		control("finite_only", all("no-infs-fp-math", "true") && all("no-nans-fp-math", "true")),
		control("unsafe_math", all("unsafe-fp-math", "true")), "hip",
	}
	if slices.ContainsFunc(m.Funcs, mayBeOpenCL) {
		optional = append(optional, "opencl")
	}
	for i, name := range slices.Concat(needed, optional) {
		file := filepath.Join(folder, name+".bc")
		if _, err := os.Stat(file); err == nil {
			files = append(files, &host.File{Name: file, Path: file})
		} else if version := isaVersion(name); version != nil {
			files = append(files, version)
		} else if i < len(needed) {
			return nil, fmt.Errorf("ROCm's device libraries lack a file that %s needs: %w", target.Name, err)
		}
	}
	return files, nil
}

// isaVersion stands in for the control file of a chip that is newer than the libraries. It returns nil for any other file.
func isaVersion(name string) *host.File {
	var major, minor, stepping int
	if n, _ := fmt.Sscanf(name, "oclc_isa_version_%2d%1d%1x", &major, &minor, &stepping); n < 3 {
		return nil
	}
	text := fmt.Sprintf("@__oclc_ISA_version = linkonce_odr addrspace(4) constant i32 %d", 1000*major+100*minor+stepping)
	return &host.File{Name: name, Data: []byte(text)}
}

// mayBeOpenCL reports whether a function may be in the largest library, which is otherwise not worth opening.
func mayBeOpenCL(f *ir.Func) bool {
	return f.IsDeclaration() && !strings.HasPrefix(f.Name, "llvm.") && !strings.HasPrefix(f.Name, "__ocml_") && !strings.HasPrefix(f.Name, "__ockl_")
}

// LibraryFlags defines -link-builtins and -link-rocm.
func LibraryFlags(f *flags.Set, r *host.Request) {
	f.BoolVar(&r.LinkBuiltins, "link-builtins", false, "link the built-in OpenCL library")
	f.BoolFunc("link-rocm", "link ROCm's device libraries; =FOLDER says where they are", func(folder string) (err error) {
		if folder == "true" { // the flag stands alone
			folder = UsualROCm
		}
		r.LinkRocm, err = findROCm(folder) // here, since a subtarget's process has neither this environment nor this folder
		return err
	})
}
