package progen

import (
	"fmt"
	"regexp"
	"strings"
)

// side says which spelling a line belongs to. It is the line's first byte.
type side byte

const (
	both   side = ' '
	device side = 'D'
	host   side = 'H'
)

func spell(text string, s side) string {
	var w strings.Builder
	for line := range strings.Lines(text) {
		switch side(line[0]) {
		case s:
			w.WriteString(" " + line[1:])
		case device, host:
		default:
			w.WriteString(line)
		}
	}
	return w.String()
}

func (g *generator) only(s side, write func()) {
	g.side = s
	write()
	g.side = both
}

// either returns a value of a kind that the GPU and the host compute in their own ways.
func (g *generator) either(k kind, onDevice, onHost func() string) string {
	var name string
	g.only(device, func() { name = onDevice() })
	g.only(host, func() { g.line("%s = bitcast %s %s to %[2]s", name, k, onHost()) })
	return name
}

// hostSupport is what exchanges need. Each item shows its value in the row of its group's turn, and may then read the whole row.
const hostSupport = `@item = global i32 0
@turn = global i32 0
@shown = global [128 x [128 x i64]] zeroinitializer
declare i64 @write(i32, ptr, i64)
define ptr @show(i64 %x) {
  %turn = load i32, ptr @turn
  %next = add i32 %turn, 1
  store i32 %next, ptr @turn
  %row = getelementptr [128 x i64], ptr @shown, i32 %turn
  %item = load i32, ptr @item
  %mine = getelementptr i64, ptr %row, i32 %item
  store i64 %x, ptr %mine
  ret ptr %row
}
`

// Host returns a program for lli that writes the output buffer to standard output.
//
// It runs the items of all groups in turn, and all of them once more for each exchange. The first round gets the values
// of the first exchange right, the second round those of the second, and the last round the output.
// A bfloat is an i16 here, so that the result does not depend on how the host's processor converts one.
func (p *Program) Host() string {
	text := strings.NewReplacer(
		", addrspace(5)", "", " addrspace(0)", "", " addrspace(1)", "", " addrspace(3)", "", " addrspace(4)", "", " addrspace(5)", "",
		"amdgpu_kernel", "", "addrspacecast", "bitcast", "bfloat", "i16", "0xR", "u0x",
		"align 32 %", "align 16 %", "align 64 %", "align 16 %", "align 128 %", "align 16 %",
	).Replace(spell(p.text(func(int) bool { return true }), host))
	text = regexp.MustCompile(`call i32 @llvm.amdgcn.(work\w+.id..)\(\)`).ReplaceAllString(text, "load i32, ptr @$1")
	itemIDs, setItem := hostIDs("workitem", "%item", p.Block)
	groupIDs, setGroup := hostIDs("workgroup", "%group", p.Groups)
	var input strings.Builder
	for _, b := range p.Input {
		fmt.Fprintf(&input, `\%02X`, b)
	}
	return regexp.MustCompile(` syncscope\("\w+"\)`).ReplaceAllString(text, "") + hostSupport + itemIDs + groupIDs + fmt.Sprintf(`@input = constant [%d x i8] c"%s", align 64
@output = global [%d x i8] zeroinitializer, align 64
define i32 @main() {
entry:
  br label %%round
round:
  %%rounds = phi i32 [0, %%entry], [%%another, %%ended]
  call void @llvm.memset(ptr @output, i8 0, i32 %[3]d, i1 false)
  br label %%loop
loop:
  %%flat = phi i32 [0, %%round], [%%next, %%loop]
  %%item = urem i32 %%flat, %d
  %%group = udiv i32 %%flat, %[4]d
%s  store i32 %%item, ptr @item
  %%turn = mul i32 %%group, 16
  store i32 %%turn, ptr @turn
  call void @kernel(ptr @output, ptr @input, i32 %d, i32 %d)
  %%next = add i32 %%flat, 1
  %%more = icmp ult i32 %%next, %d
  br i1 %%more, label %%loop, label %%ended
ended:
  %%another = add i32 %%rounds, 1
  %%again = icmp ult i32 %%rounds, %d
  br i1 %%again, label %%round, label %%done
done:
  call i64 @write(i32 1, ptr @output, i64 %[3]d)
  ret i32 0
}
`, inputBytes, &input, p.OutputBytes(), p.items, setItem+setGroup, int32(p.Scalars[0]), int32(p.Scalars[1]), p.Groups.Count()*p.items, p.exchanges)
}
