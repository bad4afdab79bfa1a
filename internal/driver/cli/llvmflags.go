package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
)

// llvmFlag is a flag of LLVM's that has no work to do here. docs/command-line.md has the same table.
type llvmFlag struct {
	name   string
	valued bool
	// only lists the values that leave the code's meaning as we compile it; nil allows any.
	only []string
}

var passiveFlags = []llvmFlag{
	{"global-isel-abort", true, nil},
	{"new-reg-bank-select", false, nil},
	{"fast-isel", false, nil},
	{"asm-verbose", false, nil},
	{"disable-verify", false, nil},
	{"verify-coalescing", false, nil},
	{"verify-regalloc", false, nil},
	{"verify-misched", false, nil},
	{"verify-dom-info", false, nil},
	{"simplify-mir", false, nil},
	{"enable-new-pm", false, nil},
	{"opaque-pointers", false, nil},
	{"f", false, nil},
	{"x", true, []string{"ir", "mir"}},
	// These only permit: code compiled without the permission is still right.
	{"enable-unsafe-fp-math", false, nil},
	{"enable-no-infs-fp-math", false, nil},
	{"enable-no-nans-fp-math", false, nil},
	{"enable-no-signed-zeros-fp-math", false, nil},
	{"fp-contract", true, []string{"on", "fast"}},
	{"relocation-model", true, []string{"pic"}},
	{"code-model", true, []string{"small"}},
	{"denormal-fp-math", true, []string{"ieee"}},
	{"denormal-fp-math-f32", true, []string{"ieee"}},
	{"function-sections", false, []string{"false"}},
	{"data-sections", false, []string{"false"}},
}

func llvmFlags(f *flags.Set) {
	for _, passive := range passiveFlags {
		check := func(value string) error {
			if passive.only != nil && !slices.Contains(passive.only, value) {
				return fmt.Errorf("it is supported only with the value %s", strings.Join(passive.only, " or "))
			}
			return nil
		}
		if passive.valued {
			f.Func(passive.name, "", check)
		} else {
			f.Switch(passive.name, "", func(on bool) error { return check(strconv.FormatBool(on)) })
		}
	}
}
