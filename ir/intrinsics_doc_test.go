package ir_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/test/testenv"
)

var updateDoc = flag.Bool("update-doc", false, "rewrite the table in docs/intrinsics.md")

var documentedChips = strings.Fields("gfx600 gfx700 gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1200 gfx1250")

// overloads lists the types that are tried in each kind of slot.
var overloads = map[string]string{
	"I": "i32 i64 v2i32 v4i32 v8i32 v16i32 v8i16 v16i16",
	"F": "f32 f16 f64 v8f32 v8f16 v16f16 v8bf16 v16bf16 v2f32",
	"P": "p1 p3 p8 p0 p5",
	"V": "v8f32 v8f16 v16f16 v8i32 v4i32 v2i32 v8i16 v16i16 v4i16 v4f16 v3i32",
	"A": "i32 f32 v2i32 v4i32 v8i32 v8f32 v8f16 v16f16 v8i16 v16i16 v4i16 v16i32 v8bf16 v16bf16 v3i32 v2f32",
}

func spell(mangled string) string {
	if rest, ok := strings.CutPrefix(mangled, "v"); ok && mangled != "void" {
		element := strings.TrimLeft(rest, "0123456789")
		return "<" + strings.TrimSuffix(rest, element) + " x " + spell(element) + ">"
	}
	if mangled[0] == 'p' {
		return "ptr addrspace(" + mangled[1:] + ")"
	}
	return strings.NewReplacer("bf16", "bfloat", "f16", "half", "f32", "float", "f64", "double").Replace(mangled)
}

// imageTypes fills the slots of an image's address and descriptors, of which few combinations are valid.
func imageTypes(signature string) string {
	number := "f32"
	if strings.Contains(signature, "I=coord") {
		number = "i32"
	}
	signature = regexp.MustCompile(`[IF^]=(coord|gradient|bias)`).ReplaceAllString(signature, number)
	return strings.NewReplacer("A=descriptor", "v8i32", "A=sampler", "v4i32", "V=ray 1=ray", "v3f32 v3f32").Replace(signature)
}

// repeatsAnother matches the image intrinsics that the table leaves to the one for two dimensions.
var repeatsAnother = regexp.MustCompile(`^image\..*(\.(1d|3d|cube|nortn)|array(msaa)?)$|^image\.[^m].*2dmsaa$`)

// kernels returns a kernel for each way of filling an intrinsic's overload slots.
func kernels(op ir.Op, slots []string) (texts []string) {
	results, args, _ := strings.Cut(regexp.MustCompile(`=\S+`).ReplaceAllString(imageTypes(op.Describe().Signature), ""), ":")
	opened := 0
	resolve := func(term string) string {
		switch c := term[0]; {
		case c >= 'A' && c <= 'Z':
			if opened++; opened > len(slots) {
				return "void"
			}
			return spell(slots[opened-1])
		case c >= '0' && c <= '9' && int(c-'0') < len(slots):
			return spell(slots[c-'0'])
		case c == 'b' && len(term) == 2:
			return "i1"
		}
		return spell(term)
	}
	for term := range strings.FieldsSeq(strings.ReplaceAll(results+args, "#", "")) {
		if choices := overloads[term]; choices != "" {
			if opened++; opened > len(slots) {
				for choice := range strings.FieldsSeq(choices) {
					texts = append(texts, kernels(op, append(slices.Clip(slots), choice))...)
				}
				return texts
			}
		}
	}
	opened = 0
	var types, params, operands []string
	for term := range strings.FieldsSeq(results) {
		types = append(types, resolve(term))
	}
	for i, term := range strings.Fields(args) {
		switch name, constant := strings.CutPrefix(term, "#"); {
		case term == "...":
		case term == "md":
			operands = append(operands, `metadata !{}`)
		case constant:
			t := resolve(name)
			operands = append(operands, t+map[bool]string{true: " CONSTANT", false: " zeroinitializer"}[t == "i32"])
		default:
			params = append(params, fmt.Sprintf("%s %%a%d", resolve(name), i))
			operands = append(operands, params[len(params)-1])
		}
	}
	result := strings.Join(types, ", ")
	if len(types) > 1 {
		result = "{" + result + "}"
	}
	body := fmt.Sprintf("call %s @%s(%s)", result, op, strings.Join(operands, ", "))
	if result != "void" {
		body = fmt.Sprintf("%%r = %s\nstore %s %%r, ptr addrspace(1) %%out", body, result)
	}
	text := fmt.Sprintf("define amdgpu_kernel void @k(%s) {\n%s\nret void\n}\n", strings.Join(append(params, "ptr addrspace(1) %out"), ", "), body)
	// Zero suits most constants; the others are a size in bytes and a comparison.
	return slices.Compact([]string{strings.ReplaceAll(text, "CONSTANT", "0"), strings.ReplaceAll(text, "CONSTANT", "4"), strings.ReplaceAll(text, "CONSTANT", "1"), strings.ReplaceAll(text, "CONSTANT", "32")})
}

// The table says that a chip has an intrinsic when some call of it compiles there, verified after every pass.
func TestIntrinsicsDoc(t *testing.T) {
	compiler, groups := wavepipe.New(), map[string][]string{}
	for op := range ir.Op(ir.NumOps) {
		name, ours := strings.CutPrefix(op.String(), "llvm.amdgcn.")
		if !ours || repeatsAnother.MatchString(name) {
			continue
		}
		texts, row := kernels(op, nil), ""
		for _, chip := range documentedChips {
			var failure *pipeline.Failure
			works := slices.IndexFunc(texts, func(text string) bool {
				_, err := compiler.Compile(t.Context(), wavepipe.Source{Name: "k.ll", Data: []byte(text)}, wavepipe.Options{CPU: chip, FileType: wavepipe.Object, Verify: true, Workers: 1})
				if failure == nil && errors.As(err, &failure) {
					t.Errorf("on %s, this is neither compiled nor refused: %v\n%s", chip, err, text)
				}
				return err == nil
			})
			if works >= 0 {
				row, texts[0], texts[works] = row+"x", texts[works], texts[0]
			} else {
				row += " "
			}
		}
		if strings.Contains(row, "x") {
			groups[row] = append(groups[row], "`"+name+"`")
		}
	}
	table := "| chips | `llvm.amdgcn.` |\n| --- | --- |\n"
	for _, row := range slices.Backward(slices.Sorted(maps.Keys(groups))) {
		slices.Sort(groups[row])
		table += fmt.Sprintf("| %s | %s |\n", chipRanges(row), strings.Join(groups[row], ", "))
	}
	const heading = "\n## By chip\n\n"
	path := testenv.Root("docs", "intrinsics.md")
	doc, err := os.ReadFile(path)
	prose, have, _ := strings.Cut(string(doc), heading)
	if *updateDoc {
		err = os.WriteFile(path, []byte(prose+heading+table), 0o644)
	} else if have != table {
		t.Error("docs/intrinsics.md is out of date; run go test ./ir -run IntrinsicsDoc -update-doc")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func chipRanges(row string) string {
	var ranges []string
	for i := 0; i < len(row); i++ {
		if run := len(row[i:]) - len(strings.TrimLeft(row[i:], "x")); run > 2 {
			ranges = append(ranges, documentedChips[i]+" to "+documentedChips[i+run-1])
			i += run
		} else if run > 0 {
			ranges = append(ranges, documentedChips[i])
		}
	}
	return strings.Join(ranges, ", ")
}
