package intrinsics

import (
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir/mirnames"
)

// A call is the body of a kernel that calls one intrinsic. Each dword of each argument is a different number,
// which inline assembly makes so that neither compiler can fold it.
type call struct {
	op   ir.Op
	body string
}

func (c call) kernel(name string) string {
	return fmt.Sprintf("define amdgpu_kernel void @%s() {\n%sret void\n}\n", name, c.body)
}

var instructionWord = regexp.MustCompile(`(?:\w+:)?(\w+)\S*`)

// instructionsOf returns those that a row names and the target has, and whether it names any.
func instructionsOf(op ir.Op, t *isa.Target) (ops []isa.Op, named bool) {
	for _, word := range instructionWord.FindAllStringSubmatch(op.Describe().Instructions, -1) {
		if instruction, _ := mirnames.Op(word[1]); t.HasOp(instruction) {
			ops = append(ops, instruction)
		}
	}
	return ops, op.Describe().Instructions != ""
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

func widthOf(mangled string) int {
	var lanes, width int
	if _, err := fmt.Sscanf(mangled, "v%d", &lanes); err == nil {
		return lanes * widthOf(strings.TrimLeft(mangled, "v0123456789"))
	}
	if _, _ = fmt.Sscanf(strings.TrimLeft(mangled, "ibfp"), "%d", &width); mangled[0] == 'p' {
		return ir.Ptr(width).Bits()
	}
	return width
}

func vectorOf(element string, dwords int) string {
	if lanes := 32 * dwords / widthOf(element); lanes > 1 {
		return fmt.Sprint("v", lanes, element)
	}
	return element
}

// typeChoices returns the types to try in a slot, which stands for an operand of the row's instruction, if it has one.
func typeChoices(op ir.Op, class byte, t *isa.Target, operand int) []string {
	name := op.String()
	if ops, _ := instructionsOf(op, t); len(ops) > 0 && (op.IsMatrix() || operand == 0 && !op.Is(ir.OpBuffer) &&
		ops[0].Is(isa.Load) && !ops[0].Is(isa.Atomic)) {
		size, element := t.OperandSize(ops[0], operand), "i32"
		parts := regexp.MustCompile(`\.(\w+)\.\d+x\w+\.(\w+)`).FindStringSubmatch(name + ".1x1.i32")
		item := parts[1+min(operand%3, 1)]
		switch {
		case operand == 3 && ops[0].Is(isa.Sparse):
			return []string{[]string{"i32", "i64"}[size-1]}
		case size == 0:
			size = 16 / t.MaskSize()
		case item == "bf16f32":
			element = map[bool]string{true: "bf16", false: "f32"}[operand == 0 && !ops[0].Is(isa.Sparse)]
		case class == 'F':
			element = item
		case item == "bf16" || strings.Contains(name, "tr16") || strings.HasSuffix(name, "tr.b128"):
			element = "i16"
		}
		return []string{vectorOf(element, size)}
	}
	if class == 'P' && strings.Contains(name, ".flat.") {
		return []string{"p0"}
	}
	return strings.Fields(map[byte]string{'I': "i32 i64 i16", 'F': "f32 f16 f64", 'P': "p1 p3 p8 p0",
		'V': "v2i32 v4f32", 'A': "i32 f32 v4f32"}[class])
}

var addressTerm = regexp.MustCompile(`[IF^]=(coord|gradient|bias)`)

// imageTypes fills the slots of an image's address and descriptors, of which few combinations are valid.
func imageTypes(signature string) string {
	number := "f32"
	if strings.Contains(signature, "I=coord") {
		number = "i32"
	}
	return strings.NewReplacer("A=descriptor", "v8i32=descriptor", "A=sampler", "v4i32=sampler", "V=ray 1=ray",
		"v3f32 v3f32").
		Replace(addressTerm.ReplaceAllString(signature, number))
}

// signatures returns the ways to fill a row's overload slots, each as its results, a colon and its arguments.
func signatures(op ir.Op, t *isa.Target) (all [][]string) {
	terms := strings.Fields(strings.NewReplacer(":", " : ", "...", "").Replace(imageTypes(op.Describe().Signature)))
	var fill func(done, slots []string, operand int)
	fill = func(done, slots []string, operand int) {
		if len(done) == len(terms) {
			all = append(all, slices.Clone(done))
			return
		}
		term, _, _ := strings.Cut(terms[len(done)], "=")
		role := terms[len(done)][len(term):]
		switch c := term[0]; {
		case c >= 'A' && c <= 'Z':
			if role == "" && operand > 0 && strings.Contains(op.String(), "swmmac") &&
				slices.ContainsFunc(done, isTied) {
				operand = 3
			}
			for _, choice := range typeChoices(op, c, t, operand) {
				fill(append(done, choice+role), append(slots, choice), operand+1)
			}
		case c >= '0' && c <= '9':
			fill(append(done, slots[c-'0']+role), slots, operand+1)
		case c == '#' || c == ':':
			fill(append(done, term+role), slots, operand)
		default:
			fill(append(done, term+role), slots, operand+1)
		}
	}
	fill(nil, nil, 0)
	return all
}

func isTied(term string) bool { return strings.HasSuffix(term, "=tied") }

// constant returns a value for a constant argument, which is zero unless it is set.
func constant(op ir.Op, term string, set bool, variant int) int {
	typ, role, _ := strings.Cut(term, "=")
	role, _, _ = strings.Cut(role, ".")
	switch name := op.String(); {
	case role == "size", strings.HasSuffix(name, ".lds") && role == "" && variant < 0:
		return 4
	case op == ir.AMDSSetreg: // llc would drop a write of the mode
		return 3
	case role == "dmask":
		return 1
	case role == "status":
		return 0
	case op == ir.AMDICmp:
		return int(ir.IntEQ)
	case role == "offset" && (op == ir.AMDOrderedAdd || op == ir.AMDOrderedSwap):
		return 5 + (variant+1)%2<<24 // later chips want a count of dwords
	case !set || role == "shift" || role == "unused" || role == "zero": // a shift may be an instruction of its own
		return 0
	case typ != "#i1" && (role == "sel" || role == "byte" || role == "negabs"):
		return 2
	}
	return 1
}

// calls returns calls of one signature. Any two constants differ in some call, and each is set in one.
func calls(op ir.Op, signature []string) (all []call) {
	colon := slices.Index(signature, ":")
	constants := strings.Count(strings.Join(signature, " "), "#")
	for variant := -1; variant < bits.Len(uint(constants)); variant++ {
		var body strings.Builder
		var results, args []string
		seen := 0
		for i, term := range signature[colon+1:] {
			typ, _, _ := strings.Cut(term, "=")
			switch {
			case typ == "md":
				args = append(args, `metadata !"agent"`)
			case typ[0] == '#':
				seen++
				args = append(args, fmt.Sprint(typ[1:], " ", constant(op, term, variant >= 0 &&
					seen>>variant&1 != 0, variant)))
			default:
				args = append(args, spell(typ)+" "+argument(&body, i, typ, isScalar(op, term)))
			}
		}
		for _, term := range signature[:colon] {
			results = append(results, spell(term))
		}
		result := strings.Join(results, ", ")
		if len(results) > 1 {
			result = "{" + result + "}"
		}
		text := fmt.Sprintf("call %s @%s(%s)\n", result, op, strings.Join(args, ", "))
		if result != "void" {
			text = fmt.Sprintf("%%r = %sstore volatile %s %%r, ptr addrspace(1) poison\n", text, result)
		}
		all = append(all, call{op, body.String() + text})
	}
	return slices.Compact(all)
}

var scalarRow, scalarTerm = regexp.MustCompile(`^((\w+:)?(s|tensor)_\S+ ?)+$`), regexp.MustCompile(`=(m0|descriptor|sampler|soffset|lds)`)

func isScalar(op ir.Op, term string) bool {
	return scalarRow.MatchString(op.Describe().Instructions) || scalarTerm.MatchString(term)
}

// argument writes the instructions that make argument i, and returns its name.
func argument(body *strings.Builder, i int, typ string, scalar bool) string {
	width := widthOf(typ)
	dwords, bank, last := (width+31)/32, map[bool]string{true: "s", false: "v"}[scalar], "poison"
	step := func(format string, args ...any) {
		name := fmt.Sprintf("%%v%d", body.Len())
		fmt.Fprintf(body, "%s = %s\n", name, fmt.Sprintf(format, args...))
		last = name
	}
	for dword := range dwords {
		vector := last
		step(`call i32 asm sideeffect "%s_mov_b32 $0, %#x", "=%[1]s"()`, bank, 0x1110*(i+1)+dword<<16)
		step("insertelement <%d x i32> %s, i32 %s, i32 %d", dwords, vector, last, dword)
	}
	if step("bitcast <%d x i32> %s to i%d", dwords, last, 32*dwords); width < 32*dwords {
		step("trunc i%d %s to i%d", 32*dwords, last, width)
	}
	step("%s i%d %s to %s", map[bool]string{true: "inttoptr", false: "bitcast"}[typ[0] == 'p'], width, last, spell(typ))
	return last
}
