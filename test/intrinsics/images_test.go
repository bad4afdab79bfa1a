package intrinsics

import (
	"bytes"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/test/testenv"
)

// Every argument of an image intrinsic is a constant here, each half of which is a different number. What counts is
// in which half of the address, the data or a descriptor each arrives, however the registers are grouped.

// An imageVariant says which numbers have 16 bits, and whether the result has a status.
type imageVariant struct{ a16, g16, d16, status bool }

var imageVariants = []imageVariant{
	{}, {a16: true, g16: true}, {d16: true}, {g16: true, status: true}, {a16: true, d16: true},
}

// The numbers of an address start at addressHalves, and all others at otherHalves. None is an inline constant.
const addressHalves, otherHalves, mostHalves = 0x4100, 0x4600, 0x100

// numbers spells a constant of a type from the next halves.
func numbers(typ string, next *int) string {
	if lanes := 0; strings.HasPrefix(typ, "v") {
		_, _ = fmt.Sscanf(typ, "v%d", &lanes)
		var all []string
		for element := strings.TrimLeft(typ, "v0123456789"); len(all) < lanes; {
			all = append(all, numbers(element, next))
		}
		return fmt.Sprintf("%s <%s>", spell(typ), strings.Join(all, ", "))
	}
	var bits uint64
	for at := 0; at < widthOf(typ); at += 16 {
		*next++
		bits |= uint64(*next) << at
	}
	return fmt.Sprintf("%s bitcast (i%d %d to %[1]s)", spell(typ), widthOf(typ), bits&(1<<widthOf(typ)-1))
}

func (v imageVariant) dataType(op ir.Op) string {
	switch name := op.String(); {
	case strings.Contains(name, "pk.add.bf16"):
		return "v2bf16"
	case strings.Contains(name, "pk.add"):
		return map[bool]string{true: "v4f16", false: "v2f16"}[v.d16]
	case strings.Contains(name, "atomic") && op.Describe().Signature[0] == 'F':
		return "f32"
	case strings.Contains(name, "atomic"):
		return map[bool]string{true: "i64", false: "i32"}[v.d16]
	}
	return map[bool]string{true: "v4f16", false: "v4f32"}[v.d16]
}

func (v imageVariant) call(op ir.Op) call {
	results, terms, _ := strings.Cut(op.Describe().Signature, ":")
	short := map[bool]string{true: "16", false: "32"}
	coordinate := map[bool]string{true: "i", false: "f"}[strings.Contains(terms, "I=coord")] + short[v.a16]
	types := map[string]string{
		"data": v.dataType(op), "compare": v.dataType(op), "descriptor": "v8i32", "sampler": "v4i32",
		"coord": coordinate,
		"bias":  coordinate, "gradient": "f" + short[v.g16], "ray": "v3f" + short[v.a16], "node": "i32",
	}
	constants := map[string]int{"dmask": 15, "unorm": 1, "policy": 2}
	if v.d16 {
		types["node"], constants["unorm"], constants["policy"] = "i64", 0, 0
	}
	if strings.Contains(op.String(), "gather4") || strings.Contains(op.String(), "msaa.load.2") {
		constants["dmask"] = 4
	}
	var fields, args []string
	for term := range strings.FieldsSeq(results) {
		if term == "A" && v.status && strings.Contains(terms, "dmask") {
			fields, constants["status"] = []string{spell(v.dataType(op)), "i32"}, 1
		} else if len(term) == 1 {
			fields = append(fields, spell(v.dataType(op)))
		} else {
			fields = append(fields, spell(term))
		}
	}
	address, other := addressHalves, otherHalves
	for term := range strings.FieldsSeq(terms) {
		typ, role, _ := strings.Cut(term, "=")
		if len(typ) == 1 {
			typ = types[role]
		}
		switch {
		case typ[0] == '#':
			args = append(args, fmt.Sprint(typ[1:], " ", constants[role]))
		case slices.Contains([]string{"data", "compare", "descriptor", "sampler"}, role):
			args = append(args, numbers(typ, &other))
		default:
			args = append(args, numbers(typ, &address))
		}
	}
	result := strings.Join(fields, ", ")
	if len(fields) > 1 {
		result = "{" + result + "}"
	}
	text := fmt.Sprintf("call %s @%s(%s)\n", result, op, strings.Join(args, ", "))
	if result != "void" {
		text = fmt.Sprintf("%%r = %sstore volatile %s %%r, ptr addrspace(1) poison\n", text, result)
	}
	return call{op, text}
}

// halves lists what some registers hold of the numbers from first on, with zeros for anything else.
func (r registers) halves(o isa.Operand, dwords int, first uint32) (list []uint32) {
	for dword := 0; o.Kind == isa.Register && dword < dwords; dword++ {
		for _, half := range []uint32{r.read(o, dword) & 0xffff, r.read(o, dword) >> 16} {
			if half-first >= mostHalves || slices.Contains(list, half) { // an unused half may repeat its neighbour
				half = 0
			}
			list = append(list, half)
		}
	}
	return list
}

func (r registers) spellImage(t *isa.Target, in *isa.Inst) string {
	info := in.Op.Info()
	var address, others []uint32
	for part := range isa.MaxAddresses {
		if i := info.Index(isa.AddressField(part)); i >= 0 && t.Family < isa.GFX10 { // the encoding has no length
			address = append(address, r.halves(in.Args[i], 12, addressHalves)...)
		} else if i >= 0 {
			address = append(address, r.halves(in.Args[i], int(in.Args[i].Size), addressHalves)...)
		}
	}
	for _, field := range []isa.Field{isa.FieldData, isa.FieldSAddr, isa.FieldSampler} {
		if i := info.Index(field); i >= 0 {
			others = append(others, r.halves(in.Args[i], int(in.Args[i].Size), otherHalves)...)
		}
	}
	return fmt.Sprintf("%s %x %x %+v", in.Op, address, others, in.Attrs)
}

// llcLacks matches what we compile on more chips than llc: a sample without a result, and two names for one atomic.
var llcLacks = regexp.MustCompile(`\.nortn gfx[789]|\.flt\..* gfx([789]|10|11)|\.fm(in|ax)\..* gfx12`)

// Each row is compared on each chip that has it, in a variant that changes from one to the next.
func TestImages(test *testing.T) {
	llc, compared := testenv.LLVM(test, "llc"), map[ir.Op]bool{}
	var rows []ir.Op
	for op := range ir.Op(ir.NumOps) {
		if strings.HasPrefix(op.String(), "llvm.amdgcn.image.") {
			rows = append(rows, op)
		}
	}
	for n, name := range strings.Fields("gfx700 gfx803 gfx900 gfx1030 gfx1100 gfx1200") {
		chip, _ := isa.LookupChip(name)
		target, _ := isa.NewTarget(chip, features)
		t := tester{T: test, compiler: wavepipe.New()}
		var batch []compiled
		var module strings.Builder
		for i, op := range rows {
			if llcLacks.MatchString(op.String() + " " + name) {
				continue
			}
			for _, variant := range []imageVariant{imageVariants[(i+n)%len(imageVariants)], {}} {
				c := variant.call(op)
				if object := t.compile(c, slices.Index(chips, name), true); object != nil {
					module.WriteString(c.kernel(fmt.Sprint("k", len(batch))))
					batch, compared[op] = append(batch, compiled{c, object}), true
					break
				}
			}
		}
		var complaint bytes.Buffer
		cmd := exec.Command(llc, "-mtriple="+triple, "-mcpu="+name, "-mattr="+features, "-filetype=obj", "-O1")
		cmd.Stdin, cmd.Stderr = strings.NewReader(module.String()), &complaint
		object, err := cmd.Output()
		if err != nil {
			t.Fatalf("llc for %s: %.1000s", name, complaint.String())
		}
		functions, isImage := functionsIn(test, object), func(op isa.Op) bool { return op.Is(isa.Image) }
		for i, c := range batch {
			ours := describe(target, functionsIn(test, c.object)["k"], isImage)
			theirs := describe(target, functions[fmt.Sprint("k", i)], isImage)
			if ours != theirs || !strings.Contains(ours, fmt.Sprintf("[%x", addressHalves+1)) {
				t.Errorf("%s on %s\n  ours: %s\n  llc's: %s", c.op, name, ours, theirs)
			}
		}
		t.Logf("%s: %d calls", name, len(batch))
	}
	for _, op := range rows {
		if !compared[op] {
			test.Errorf("no chip compiles %s", op)
		}
	}
}
