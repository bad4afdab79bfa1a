package llvmrules

// Both compilers get each operation behind three unfinished accesses. A model of the counters then says what may
// be unfinished when the operation starts, at each cache operation, and afterwards. Ours may never leave more.

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/isa"
)

const everyMemoryModel = "gfx600 gfx803 gfx900 gfx90a gfx90a,+tgsplit gfx942 gfx942,+tgsplit " +
	"gfx1010 gfx1030 gfx1030,+cumode gfx1100 gfx1100,+cumode gfx1200 gfx1200,+cumode gfx1250"

// operations returns the whole matrix. In each, RESULT stands for the name of a value that is used afterwards.
func (c chip) operations() (all []string) {
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	var scopes []string
	for scope := range strings.FieldsSeq("singlethread wavefront workgroup cluster agent") {
		scopes = append(scopes, fmt.Sprintf("syncscope(%q)", scope), fmt.Sprintf("syncscope(%q)", scope+"-one-as"))
	}
	scopes = append(scopes, "", `syncscope("one-as")`)
	pointers := []string{"ptr addrspace(1) %global", "ptr addrspace(3) %local", "ptr addrspace(5) %private"}
	if c.Has(isa.FlatAddressing) {
		pointers = append(pointers, "ptr %flat")
	}
	for _, p := range pointers {
		for _, volatile := range []string{"", "volatile"} {
			for _, hint := range []string{"", ", !nontemporal !{i32 1}"} {
				add("RESULT = load %s i32, %s%s", volatile, p, hint)
				add("store %s i32 %%v, %s%s", volatile, p, hint)
			}
		}
		add(`RESULT = load atomic volatile i32, %s syncscope("workgroup") monotonic, align 4`, p)
		add(`store atomic volatile i32 %%v, %s syncscope("agent") monotonic, align 4`, p)
		if strings.HasSuffix(p, "private") { // no other thread sees it, and an exchange is a load and a store
			continue
		}
		for _, scope := range scopes {
			for order := range strings.FieldsSeq("unordered monotonic acquire seq_cst") {
				add("RESULT = load atomic i32, %s %s %s, align 4", p, scope, order)
				add("store atomic i32 %%v, %s %s %s, align 4", p, scope, strings.Replace(order, "acquire", "release", 1))
			}
			for order := range strings.FieldsSeq("monotonic acquire release acq_rel seq_cst") {
				add("RESULT = atomicrmw xchg %s, i32 %%v %s %s", p, scope, order)
				add("atomicrmw volatile xchg %s, i32 %%v %s %s", p, scope, order)
			}
			// A compare-and-swap has the stronger of two orderings.
			for orders := range strings.SplitSeq("monotonic monotonic,monotonic acquire,release acquire,acquire seq_cst", ",") {
				add("cmpxchg %s, i32 %%v, i32 %%v %s %s", p, scope, orders)
			}
		}
	}
	for _, scope := range scopes {
		for order := range strings.FieldsSeq("acquire release acq_rel seq_cst") {
			for _, only := range []string{"", `!{!"amdgpu-synchronize-as", !"local"}`, `!{!"amdgpu-synchronize-as", !"global"}`} {
				add("fence %s %s%s", scope, order, map[bool]string{true: ", !mmra " + only}[only != ""])
			}
		}
	}
	return all
}

// moduleOf puts each operation between s_setprio 1 and s_setprio 2, many to a function as that is what LLVM is slow at.
func moduleOf(operations []string) string {
	var module strings.Builder
	n := 0
	for group := range slices.Chunk(operations, 24) {
		fmt.Fprintf(&module, "define void @f%d(ptr addrspace(1) %%global, ptr addrspace(3) %%local, ptr addrspace(5) %%private, "+
			"ptr %%flat, i32 %%v, ptr addrspace(1) %%other, ptr addrspace(3) %%otherLocal) {\n", n)
		for _, operation := range group {
			n++
			result := "%v"
			if strings.HasPrefix(operation, "RESULT") {
				result = fmt.Sprintf("%%result%d", n)
			}
			fmt.Fprintf(&module, `call void @llvm.amdgcn.s.setprio(i16 1)
				store atomic i32 %%v, ptr addrspace(1) %%other syncscope("wavefront") monotonic, align 4
				store atomic i32 %%v, ptr addrspace(3) %%otherLocal syncscope("wavefront") monotonic, align 4
				%%early%[1]d = load atomic i32, ptr addrspace(1) %%other syncscope("wavefront") monotonic, align 4
				call void @llvm.amdgcn.sched.barrier(i32 0)
				%[2]s
				call void @llvm.amdgcn.sched.barrier(i32 0)
				call void @llvm.amdgcn.s.setprio(i16 2)
				call void asm sideeffect "", "v,v,v,~{memory}"(i32 %%early%[1]d, i32 %[3]s, i32 %%v)
				fence seq_cst
			`, n, strings.Replace(operation, "RESULT", result, 1), result)
		}
		module.WriteString(`call void asm sideeffect "", "v,v,v,v,v,v"(ptr addrspace(1) %global, ptr addrspace(3) %local, ` +
			"ptr addrspace(5) %private, ptr %flat, ptr addrspace(1) %other, ptr addrspace(3) %otherLocal)\nret void\n}\n")
	}
	return module.String()
}

// An event is an access, a cache operation or the end, with what may be unfinished when it starts.
type event struct {
	name       string
	cache      isa.CachePolicy
	unfinished []string
}

// A trace is the code of one operation.
type trace struct {
	lines  []string
	events []event
	queues [isa.NumCounters][]string
}

func (c chip) tracesOf(t *testing.T, assembly string) (all []*trace) {
	var current *trace
	for _, f := range functionsOf(assembly) {
		for _, line := range f.lines {
			switch {
			case line == "s_setprio 1":
				current = new(trace)
			case current == nil:
			case line == "s_setprio 2":
				current.start("the end", 0)
				all, current = append(all, current), nil
			case !strings.HasPrefix(line, "v_"):
				var in isa.Inst
				if err := c.Parse(line, &in); err != nil {
					t.Fatalf("%s: %v", line, err)
				}
				current.lines = append(current.lines, line)
				current.wait(c, &in)
				current.issue(c, &in)
			}
		}
	}
	return all
}

func (tr *trace) start(name string, cache isa.CachePolicy) {
	e := event{name: name, cache: cache}
	for counter, queue := range tr.queues {
		for _, earlier := range queue {
			e.unfinished = append(e.unfinished, fmt.Sprintf("%s on counter %d", earlier, counter))
		}
	}
	tr.events = append(tr.events, e)
}

func (tr *trace) issue(c chip, in *isa.Inst) {
	info := in.Op.Info()
	if !info.Is(isa.VMEM | isa.LDS) {
		return
	}
	name, accesses := info.Name, info.Is(isa.Load|isa.Store)
	if accesses {
		name = []string{"the early store", "the early LDS store", "the early load", "the access"}[min(len(tr.events), 3)]
	}
	tr.start(name, in.Cache)
	count := func(applies bool, counter isa.Counter) {
		if applies {
			tr.queues[counter] = append(tr.queues[counter], name)
		}
	}
	returns := info.Defs > 0 && in.Args[0].Kind != isa.None
	loads := returns || in.Op == isa.GlobalInv
	stores := !returns && info.Is(isa.Store) || in.Op == isa.GlobalWb || in.Op == isa.BufferWbl2
	count(info.Is(isa.LDS) || info.Is(isa.Flat) && c.Has(isa.GlobalInsts), isa.DSCnt)
	count(info.Is(isa.VMEM) && (loads || stores && c.CounterMax(isa.StoreCnt) == 0), isa.LoadCnt)
	count(info.Is(isa.VMEM) && stores && c.CounterMax(isa.StoreCnt) > 0, isa.StoreCnt)
	count(info.Is(isa.VMEM) && accesses && c.HasOp(isa.SWaitXcnt), isa.XCount)
}

func (tr *trace) wait(c chip, in *isa.Inst) {
	keep := func(counter isa.Counter, n int) {
		queue := tr.queues[counter]
		finished := queue[:max(len(queue)-n, 0)]
		if tr.queues[counter] = queue[len(finished):]; counter == isa.LoadCnt || counter == isa.StoreCnt { // its address is translated too
			tr.queues[isa.XCount] = slices.DeleteFunc(tr.queues[isa.XCount], func(name string) bool { return slices.Contains(finished, name) })
		}
	}
	switch n := int(in.Args[0].Imm); in.Op {
	case isa.SWaitcnt:
		w := c.UnpackWaitcnt(uint16(n))
		keep(isa.LoadCnt, w.VM)
		keep(isa.DSCnt, w.LGKM)
	case isa.SWaitcntVscnt:
		keep(isa.StoreCnt, int(in.Args[1].Imm))
	case isa.SWaitLoadcnt:
		keep(isa.LoadCnt, n)
	case isa.SWaitStorecnt:
		keep(isa.StoreCnt, n)
	case isa.SWaitDscnt:
		keep(isa.DSCnt, n)
	case isa.SWaitXcnt:
		keep(isa.XCount, n)
	case isa.SWaitLoadcntDscnt:
		keep(isa.LoadCnt, n>>8)
		keep(isa.DSCnt, n&63)
	case isa.SWaitStorecntDscnt:
		keep(isa.StoreCnt, n>>8)
		keep(isa.DSCnt, n&63)
	}
}

// weakness says how our trace falls short of LLVM's, or is empty. Ours may have more cache operations.
func (c chip) weakness(ours, theirs *trace) string {
	rest := ours.events
	for _, want := range theirs.events {
		i := slices.IndexFunc(rest, func(e event) bool { return e.name == want.name })
		if i < 0 {
			return want.name + " is missing"
		}
		got := rest[i]
		if rest = rest[i+1:]; !c.covers(got.cache, want.cache) {
			return want.name + " has weaker cache bits"
		}
		for _, earlier := range got.unfinished {
			name, _, _ := strings.Cut(earlier, " on ")
			if !slices.Contains(want.unfinished, earlier) && slices.ContainsFunc(theirs.events, func(e event) bool { return e.name == name }) {
				return fmt.Sprintf("%s does not wait for %s", want.name, earlier)
			}
		}
	}
	return ""
}

func (c chip) covers(got, want isa.CachePolicy) bool {
	if c.Has(isa.ScopedCache) {
		return got&isa.ScopeMask >= want&isa.ScopeMask && got&isa.THMask == want&isa.THMask
	}
	return got&want == want
}

func TestMemoryModel(t *testing.T) {
	forChips(t, everyMemoryModel, func(t *testing.T, c chip) {
		operations := c.operations()
		module := moduleOf(operations)
		assembly, err := c.compile(t, wavepipe.Source{Name: "matrix.ll", Data: []byte(module)})
		if err != nil {
			t.Fatal(err)
		}
		ours, theirs := c.tracesOf(t, assembly), c.tracesOf(t, c.llvm(t, "llc", module, "-O1", "-enable-misched=0", "-enable-post-misched=0"))
		if len(ours) != len(operations) || len(theirs) != len(operations) {
			t.Fatalf("of %d operations we have %d and LLVM has %d", len(operations), len(ours), len(theirs))
		}
		failures := 0
		for i, operation := range operations {
			if why := c.weakness(ours[i], theirs[i]); why != "" {
				if failures++; failures <= 10 {
					t.Errorf("%s: %s\nours: %s\nLLVM: %s", operation, why, strings.Join(ours[i].lines[3:], "; "), strings.Join(theirs[i].lines[3:], "; "))
				}
			}
		}
		t.Logf("%d operations, %d weaker than LLVM's", len(operations), failures)
	})
}
