//go:build linux && (amd64 || arm64)

package hip

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/ebitengine/purego"
)

// load takes the first library that opens.
func (a *api) load(paths []string) error {
	var reason error
	for _, path := range paths {
		library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
		if err == nil {
			return a.resolve(library, path)
		}
		if reason == nil || !strings.HasPrefix(err.Error(), path+": cannot open") { // it is there, and lacks something
			reason = err
		}
	}
	return fmt.Errorf("cannot load the HIP runtime (%w); install ROCm, or name libamdhip64.so with -hip or ROCM_PATH",
		reason)
}

func (a *api) resolve(library uintptr, path string) error {
	for field, function := range reflect.ValueOf(a).Elem().Fields() {
		symbol, err := purego.Dlsym(library, "hip"+field.Name)
		if err != nil {
			return fmt.Errorf("%s is no HIP runtime: it lacks hip%s", path, field.Name)
		}
		purego.RegisterFunc(function.Addr().Interface(), symbol)
	}
	return nil
}
