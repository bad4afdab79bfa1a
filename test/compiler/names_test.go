package compiler_test

import (
	"bytes"
	"context"
	"debug/elf"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/testenv"

	"github.com/wavepipe/wavepipe"
)

var oddNames = []string{
	"a b", `a"b`, `a\b`, `a\`, "a\nb", "a\rb", "a\tb", "ядро", "核", "\xff\xfe", "1a", "a@b", "a;b", "a:b", "a,b", "a#b", "a/*b", "a'b",
	"v0", "vcc", "null", "true", "123", "~", "s_endpgm", "a\n.end_amdgpu_metadata\n",
}

// withName is a module whose kernel has a name, and its argument too. A function and a variable have names like it.
func withName(name string) wavepipe.Source {
	return wavepipe.Source{Name: "names.ll", Data: fmt.Appendf(nil, `
		@%[3]s = protected addrspace(1) global i32 7
		@func_end0 = private addrspace(1) global ptr addrspace(1) @%[3]s
		define hidden i32 @%[2]s() {
			%%p = load ptr addrspace(1), ptr addrspace(1) @func_end0
			%%x = load i32, ptr addrspace(1) %%p
			ret i32 %%x
		}
		define amdgpu_kernel void @%[1]s(ptr addrspace(1) %%%[1]s) {
			%%x = call i32 @%[2]s()
			store i32 %%x, ptr addrspace(1) %%%[1]s
			ret void
		}`, escaped(name), escaped(name+"f"), escaped(name+"v"))}
}

func compileName(t *testing.T, c *wavepipe.Compiler, name string, options wavepipe.Options) []byte {
	t.Helper()
	options.CPU = "gfx900"
	output, err := c.Compile(t.Context(), withName(name), options)
	if err != nil {
		t.Fatalf("%q: %v", name, err)
	}
	return output
}

// checkNamed runs the kernel of an object by its name, and returns the symbols that others can see.
func checkNamed(t *testing.T, name string, object []byte) (symbols []string) {
	t.Helper()
	image, err := codeobject.Load(object, 1<<20, nil)
	if err != nil {
		t.Fatalf("%q: %v", name, err)
	}
	metadata, err := image.Metadata()
	if err != nil {
		t.Fatalf("%q: %v", name, err)
	}
	if k := metadata.Kernels[0]; k.Name != name || k.Symbol != name+".kd" || k.Args[0].Name != name {
		t.Errorf("%q has become %q, %q and %q in the metadata", name, k.Name, k.Symbol, k.Args[0].Name)
	}
	program, err := sim.Load(object)
	if err != nil {
		t.Fatalf("%q: %v", name, err)
	}
	launch := &sim.Launch{Kernel: name, Grid: []int{1}, Block: []int{1}, Args: []sim.Arg{sim.Buffer([]int32{0})}}
	if result, err := program.Run(t.Context(), launch, sim.Options{}); err != nil || result.Buffers[0][0] != 7 {
		t.Errorf("%q gives %v, %v", name, result, err)
	}
	file, _ := elf.NewFile(bytes.NewReader(object)) // it has been loaded
	all, _ := file.Symbols()
	for _, s := range all {
		if elf.ST_BIND(s.Info) != elf.STB_LOCAL {
			symbols = append(symbols, fmt.Sprintf("%q %#x %d %d", s.Name, s.Info, s.Other, s.Size))
		}
	}
	slices.Sort(symbols)
	return symbols
}

func TestOddNamesStayNames(t *testing.T) {
	c := wavepipe.New()
	for _, name := range oddNames {
		checkNamed(t, name, compileName(t, c, name, wavepipe.Options{FileType: wavepipe.CodeObject}))
		for _, pass := range []string{"legalize", "select"} { // through the text of IR, and of machine IR
			saved := wavepipe.Source{Name: "saved", Data: compileName(t, c, name, wavepipe.Options{StopAfter: pass})}
			code, err := c.Compile(t.Context(), saved, wavepipe.Options{CPU: "gfx900", StartAfter: pass, FileType: wavepipe.CodeObject})
			if err != nil {
				t.Fatalf("%q after %s: %v", name, pass, err)
			}
			checkNamed(t, name, code)
		}
	}
}

func TestLLVMReadsOddNames(t *testing.T) {
	c, assembler := wavepipe.New(), testenv.LLVM(t, "llvm-mc")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // it loops for ever on some broken input
	defer cancel()
	for _, name := range oddNames {
		mc := exec.CommandContext(ctx, assembler, "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-filetype=obj")
		mc.Stdin, mc.Stderr = bytes.NewReader(compileName(t, c, name, wavepipe.Options{})), t.Output()
		theirs, err := mc.Output()
		if err != nil {
			t.Fatalf("%q: %v", name, err)
		}
		if diff := cmp.Diff(checkNamed(t, name, compileName(t, c, name, wavepipe.Options{FileType: wavepipe.Object})), checkNamed(t, name, theirs)); diff != "" {
			t.Errorf("%q: our object (-) and our assembly (+) differ:\n%s", name, diff)
		}
	}
}

func TestNamesThatCannotBeKept(t *testing.T) {
	for source, want := range map[string]string{
		`@.text = addrspace(1) global i32 0`:                                             "means something else to an assembler",
		`@a = addrspace(1) global i32 0  @"\01a" = addrspace(1) global i32 0`:            `two definitions have the symbol "a"`,
		`@k.kd = addrspace(1) global i32 0  define amdgpu_kernel void @k() { ret void }`: "also that of a kernel's descriptor",
		`@"a\00b" = addrspace(1) global i32 0`:                                           "zero byte",
	} {
		if _, err := wavepipe.New().Compile(t.Context(), wavepipe.Source{Name: "in.ll", Data: []byte(source)}, wavepipe.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", source, err, want)
		}
	}
}
