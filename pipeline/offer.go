package pipeline

import (
	"fmt"
	"reflect"
	"slices"

	"go.uber.org/fx"
)

// Offer adds passes to the catalogue from which pipelines pick by name.
// Each is a *Pass, or a constructor that takes what it needs of the subtarget and returns one or a slice,
// and perhaps an error.
func Offer(passes ...any) fx.Option {
	var j joint
	if err := j.add(passes); err != nil {
		return fx.Error(err)
	}
	results := []reflect.Type{reflect.TypeFor[[]*Pass](), reflect.TypeFor[error]()}
	constructor := reflect.MakeFunc(reflect.FuncOf(j.needs, results, false), func(args []reflect.Value) []reflect.Value {
		passes, err := j.construct(args)
		return []reflect.Value{reflect.ValueOf(passes), reflect.ValueOf(&err).Elem()}
	})
	return fx.Provide(fx.Annotated{Group: "passes,flatten", Target: constructor.Interface()})
}

// Bundle returns a value that stands for its arguments in a call of [Offer].
// Unlike an fx.Option it costs nothing to make, so a package can keep it in a variable.
func Bundle(passes ...any) []any { return passes }

// A joint is many constructors as one, since fx spends some 50 microseconds on each.
type joint struct {
	ready        []*Pass
	constructors []reflect.Value
	needs        []reflect.Type
}

func (j *joint) add(passes []any) error {
	for _, p := range passes {
		switch p := p.(type) {
		case *Pass:
			j.ready = append(j.ready, p)
		case []any:
			if err := j.add(p); err != nil {
				return err
			}
		default:
			t := reflect.TypeOf(p)
			if !isConstructor(t) {
				return fmt.Errorf("a value of type %T is neither a pass nor a constructor of one", p)
			}
			j.constructors = append(j.constructors, reflect.ValueOf(p))
			for _, need := range needsOf(t) {
				if !slices.Contains(j.needs, need) {
					j.needs = append(j.needs, need)
				}
			}
		}
	}
	return nil
}

func isConstructor(t reflect.Type) bool {
	if t == nil || t.Kind() != reflect.Func || t.NumOut() == 0 {
		return false
	}
	makes := t.Out(0) == reflect.TypeFor[*Pass]() || t.Out(0).AssignableTo(reflect.TypeFor[[]*Pass]())
	return makes && (t.NumOut() == 1 || t.NumOut() == 2 && t.Out(1) == reflect.TypeFor[error]())
}

// needsOf leaves out a variadic parameter, as fx does.
func needsOf(constructor reflect.Type) []reflect.Type {
	needs := slices.Collect(constructor.Ins())
	if constructor.IsVariadic() {
		return needs[:len(needs)-1]
	}
	return needs
}

// construct takes a value for each of the needs.
func (j *joint) construct(values []reflect.Value) ([]*Pass, error) {
	passes := slices.Clone(j.ready)
	for _, constructor := range j.constructors {
		var args []reflect.Value
		for _, need := range needsOf(constructor.Type()) {
			args = append(args, values[slices.Index(j.needs, need)])
		}
		results := constructor.Call(args)
		if len(results) == 2 && !results[1].IsNil() {
			return nil, results[1].Interface().(error)
		}
		if pass, ok := results[0].Interface().(*Pass); ok {
			passes = append(passes, pass)
		} else {
			passes = append(passes, results[0].Convert(reflect.TypeOf(passes)).Interface().([]*Pass)...)
		}
	}
	return passes, nil
}
