package emit

import (
	"fmt"
	"regexp"
	"strconv"
)

func unsupportedAddress(name string) error {
	return fmt.Errorf("the address of %s cannot be stored here", name)
}

// undefined explains a symbol that a code object needs and nothing defines.
func (e *emitter) undefined(name string) error {
	shown := name
	if m := regexp.MustCompile(`^_Z(\d+)(.*)`).FindStringSubmatch(name); m != nil {
		if n, _ := strconv.Atoi(m[1]); n > 0 && n <= len(m[2]) {
			shown = fmt.Sprintf("%s (%s)", m[2][:n], name)
		}
	}
	return e.m.Errorf(e.m.Lookup(name), "undefined symbol %s: a code object must define all it uses; "+
		"add -link-rocm for ROCm's device libraries, -link-builtins for OpenCL's built-in functions, or -link-bitcode=FILE for a library", shown)
}
