package wavepipe

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const modulePath = "github.com/wavepipe/wavepipe"

// testdata/api.txt lists what the manual and the examples show, and what a plugin's author needs.
// A line of it may never go or change; other exported names are free to. With -v, the test prints
// every line that could be added.
func TestExportedAPI(t *testing.T) {
	listed, err := os.ReadFile("testdata/api.txt")
	if err != nil {
		t.Fatal(err)
	}
	now := exportedAPI(t)
	for line := range strings.Lines(string(listed)) {
		if line = strings.TrimSpace(line); !slices.Contains(now, line) {
			t.Errorf("programs may use this, and it is gone: %s", line)
		}
	}
	if testing.Verbose() {
		t.Log(strings.Join(now, "\n"))
	}
}

// exportedAPI has a sorted line for each name that another module can reach.
func exportedAPI(t *testing.T) []string {
	list, err := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}}\t{{.Name}}\t{{.Export}}", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	var public []string
	exports := map[string]string{}
	for line := range strings.Lines(string(list)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		path, name := fields[0], fields[1]
		if exports[path] = fields[2]; strings.HasPrefix(path, modulePath) && name != "main" && fields[2] != "" && !strings.Contains(path, "/internal") {
			public = append(public, path)
		}
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	var api apiLister
	for _, path := range public {
		if api.pkg, err = packages.Import(path); err != nil {
			t.Fatal(err)
		}
		for _, name := range api.pkg.Scope().Names() {
			if token.IsExported(name) {
				api.object(api.pkg.Scope().Lookup(name))
			}
		}
	}
	slices.Sort(api.lines)
	return slices.Compact(api.lines)
}

type apiLister struct {
	pkg   *types.Package
	lines []string
}

func (a *apiLister) add(kind, name, description string) {
	path := strings.TrimPrefix(a.pkg.Path(), "github.com/wavepipe/")
	a.lines = append(a.lines, strings.TrimPrefix(path, "wavepipe/")+": "+kind+" "+name+" "+description)
}

// spell leaves out the names of parameters, which may change.
func (a *apiLister) spell(t types.Type) string {
	signature, ok := t.(*types.Signature)
	if !ok {
		return types.TypeString(t, func(p *types.Package) string {
			if p == a.pkg {
				return ""
			}
			return p.Name()
		})
	}
	text := a.typeParams(signature.TypeParams()) + a.tuple(signature.Params())
	if signature.Variadic() {
		text += "..."
	}
	if signature.Results().Len() > 0 {
		text += " " + a.tuple(signature.Results())
	}
	return "func" + text
}

func (a *apiLister) tuple(tuple *types.Tuple) string {
	var parts []string
	for v := range tuple.Variables() {
		parts = append(parts, a.spell(v.Type()))
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (a *apiLister) typeParams(list *types.TypeParamList) (text string) {
	for p := range list.TypeParams() {
		text += "[" + p.String() + " " + a.spell(p.Constraint()) + "]"
	}
	return text
}

func (a *apiLister) object(o types.Object) {
	switch o.(type) {
	case *types.Const:
		a.add("const", o.Name(), a.spell(o.Type()))
	case *types.Var:
		a.add("var", o.Name(), a.spell(o.Type()))
	case *types.Func:
		a.add("func", o.Name(), a.spell(o.Type()))
	case *types.TypeName:
		a.namedType(o.Name(), types.Unalias(o.Type()))
	}
}

func (a *apiLister) namedType(name string, t types.Type) {
	params := ""
	if named, ok := t.(*types.Named); ok {
		params = a.typeParams(named.TypeParams())
	}
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		a.add("type", name+params, "struct")
		a.fields(name, underlying)
	case *types.Basic:
		kind := underlying.Name()
		if underlying.Info()&types.IsInteger != 0 {
			kind = "integer" // of any width
		}
		a.add("type", name+params, kind)
	default: // an interface is one line, since a new method breaks those who implement it
		a.add("type", name+params, a.spell(underlying))
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method.Obj().Exported() {
			a.add("method", name+"."+method.Obj().Name(), a.spell(method.Type()))
		}
	}
}

func (a *apiLister) fields(name string, s *types.Struct) {
	for field := range s.Fields() {
		if field.Exported() {
			a.add("field", name+"."+field.Name(), a.spell(field.Type()))
		} else if inner, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
			a.fields(name, inner)
		}
	}
}
