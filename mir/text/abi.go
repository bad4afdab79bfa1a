package text

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// A setting is a leaf of an ABI, under a key such as "Frame.Size". The keys are the
// fields' names, so that none can be forgotten; a test keeps those that have been released.
type setting struct {
	key  string
	path []int
}

func (s setting) leaves(t reflect.Type) (all []setting) {
	if t.Kind() != reflect.Struct {
		return []setting{{s.key[1:], s.path}}
	}
	for field := range t.Fields() {
		all = append(all, setting{s.key + "." + field.Name, slices.Concat(s.path, field.Index)}.leaves(field.Type)...)
	}
	return all
}

var settings = sync.OnceValue(func() []setting { return setting{}.leaves(reflect.TypeFor[mir.ABI]()) })

func eachSetting(abi *mir.ABI, visit func(key string, v reflect.Value)) {
	for _, s := range settings() {
		visit(s.key, reflect.ValueOf(abi).Elem().FieldByIndex(s.path))
	}
}

func settingWords(t reflect.Type) (words []string, bits bool) {
	switch t {
	case reflect.TypeFor[mir.Role]():
		return roleNames, false
	case reflect.TypeFor[mir.Inputs]():
		return inputNames, true
	}
	return nil, false
}

var booleanNames = []string{"false", "true"}

func appendABI(out []byte, abi *mir.ABI) []byte {
	const width = 100
	lineStart := -1
	eachSetting(abi, func(key string, v reflect.Value) {
		if v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0 {
			return
		}
		if lineStart < 0 || len(out)-lineStart > width {
			if lineStart >= 0 {
				out = append(out, '\n')
			}
			lineStart = len(out)
			out = append(out, "  abi"...)
		}
		out = appendSetting(append(out, " "+strings.ToLower(key)+"="...), v)
	})
	if lineStart >= 0 {
		out = append(out, '\n')
	}
	return out
}

func appendSetting(out []byte, v reflect.Value) []byte {
	words, bits := settingWords(v.Type())
	switch {
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendSetting(out, v.Index(i))
		}
		return out
	case v.Kind() == reflect.String:
		return appendName(out, v.String())
	case v.Kind() == reflect.Bool && v.Bool():
		return append(out, booleanNames[1]...)
	case v.Kind() == reflect.Bool:
		return append(out, booleanNames[0]...)
	case v.Type() == reflect.TypeFor[isa.Reg](), v.Type() == reflect.TypeFor[mir.Reg]():
		if r := mir.Reg(v.Uint()); r.Virtual() {
			return appendValue(append(out, '%'), int64(r-mir.FirstVirtual), nil, false)
		}
		return appendPhysical(out, isa.Reg(v.Uint()), 1)
	case v.Kind() == reflect.Uint64: // a set of registers
		return strconv.AppendUint(append(out, "0x"...), v.Uint(), 16)
	case v.CanInt():
		return appendValue(out, v.Int(), words, bits)
	}
	return appendValue(out, int64(v.Uint()), words, bits)
}
