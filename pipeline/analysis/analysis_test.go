package analysis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/depend"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

func run(t *testing.T, source wavepipe.Source, options wavepipe.Options, probe pipeline.Pass) {
	probe.Name, probe.Doc, options.CPU = "probe", "look", "gfx900"
	if _, err := wavepipe.New(pipeline.Offer(&probe)).Compile(t.Context(), source, options); err != nil {
		t.Fatal(err)
	}
}

// The loop has two latches, which lanes choose between. They meet again before the next trip.
const kernel = `
define amdgpu_kernel void @k(ptr addrspace(1) noalias %a, ptr addrspace(1) %b, ptr addrspace(1) %c, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %scaled = shl i32 %id, 2
  %twice = add i32 %n, %n
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ], [ %next, %other ]
  %side = phi i32 [ 0, %entry ], [ 1, %loop ], [ 2, %other ]
  %walk = phi ptr addrspace(1) [ %a, %entry ], [ %step, %loop ], [ %step, %other ]
  %step = getelementptr i32, ptr addrspace(1) %walk, i32 1
  %next = add nsw i32 %i, 2
  %here = getelementptr i32, ptr addrspace(1) %b, i32 %i
  %there = getelementptr i32, ptr addrspace(1) %b, i32 %next
  %fromA = load i32, ptr addrspace(1) %step
  %fromHere = load i32, ptr addrspace(1) %here
  %fromThere = load i32, ptr addrspace(1) %there
  %fromC = load i32, ptr addrspace(1) %c
  %again = icmp ult i32 %next, %id
  br i1 %again, label %loop, label %other
other:
  %done = icmp ugt i32 %next, %twice
  br i1 %done, label %exit, label %loop
exit:
  %after = add i32 %next, 1
  ret void
}`

func TestOfIR(t *testing.T) {
	var got []string
	run(t, wavepipe.Source{Name: "in.ll", Data: []byte(kernel)}, wavepipe.Options{},
		pipeline.Pass{At: "start", Func: func(c *pipeline.Context, f *ir.Func) error {
			named := map[string]ir.Value{}
			for v := range ir.Value(f.NumValues()) {
				named[f.ValueName(v)] = v
			}
			aliases, bits, uniform := analysis.Alias.Of(c), analysis.KnownBits.Of(c), *analysis.Uniformity.Of(c)
			for _, other := range []string{"fromA", "fromThere", "fromC"} {
				got = append(got, fmt.Sprint("overlaps ", other, " ",
					aliases.Overlap(aliases.Of(named["fromHere"]), aliases.Of(named[other]))))
			}
			for _, name := range []string{"scaled", "i"} {
				got = append(got, fmt.Sprintf("%s within %#x", name, bits.Of(named[name]).Max()))
			}
			for _, name := range []string{"n", "twice", "scaled", "i", "side", "after"} {
				got = append(got, fmt.Sprint(name, " uniform ", uniform[named[name]]))
			}
			got = append(got, fmt.Sprint("depth ", analysis.CFG.Of(c).Depth(f.Inst(named["done"]).Block)))
			return nil
		}})
	want := []string{
		"overlaps fromA false", "overlaps fromThere false", "overlaps fromC true", "scaled within 0xffc", "i within 0x7ffffffe",
		"n uniform true", "twice uniform true", "scaled uniform false", "i uniform true", "side uniform false", "after uniform false", "depth 1",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

const machine = `wavepipe-mir 1

func @k {
  properties selected,operands-legal,no-phis,exec-masked
  abi role=kernel inputs=kernarg_ptr|item_id_x usersgprs=2 inputsgprs=2 inputvgprs=1 maxsgprs=102 maxvgprs=64 maxworkgroupsize=64
bb0:
  %p:s2 = copy s[0:1]
  %i:v1 = copy v0
  %x:v4 = global_load_b128 %i, %p {space=global object=2}
  %y:v1 = global_load_b32 %i, %p {space=global object=3 offset=64}
  global_store_b128 %i, %x, %p {space=global object=2 offset=16}
  global_store_b32 %i, %y, %p {space=global object=3 offset=64}
  return
}`

func TestOfMachineIR(t *testing.T) {
	var got string
	options := wavepipe.Options{StartAfter: "coalesce", StopAfter: "schedule", Passes: "insert-before<schedule>(probe)"}
	run(t, wavepipe.Source{Name: "in.mir", Data: []byte(machine)}, options,
		pipeline.Pass{Machine: func(c *pipeline.Context, f *mir.Func) error {
			got = fmt.Sprint((*analysis.Pressure.Of(c))[0])
			for _, g := range analysis.Dependences(c, f.Layout[0], func(*mir.Inst) int32 { return 7 }) {
				for id := int32(3); int(id) < len(g.Nodes); id++ {
					for next, edge := range g.Edges(id, depend.Down) {
						got += fmt.Sprintf(" %d>%d:%d", id, next, edge.Latency)
					}
				}
			}
			return nil
		}})
	if want := "[2 6 0] 3>5:7 4>6:7"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
