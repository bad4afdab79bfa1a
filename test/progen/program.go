// Package progen makes random kernels whose results are fully defined, in two spellings:
// one for the GPU, and one for the host that runs the work-items in turn and prints their output.
//
// Every variable lives in an alloca, as in unoptimised code from clang. So any edge may be added
// and any statement removed without breaking the program, and mem2reg makes the phis.
// A work-item writes only memory of its own, except by atomics that commute, and sees another's values only in an exchange.
package progen

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// The sizes of memory, in bytes.
const (
	inputBytes    = 1024
	regionBytes   = 128 // of each kind of memory, for each work-item
	variableBytes = 64
	maxVariables  = 40
	// An item's output is its global region, copies of its private and LDS ones, the variables, and its place in exchanges, followed by copies of its cells.
	mailbox     = 3*regionBytes + maxVariables*variableBytes
	cellCopies  = mailbox + 32
	itemBytes   = mailbox + variableBytes
	sharedBytes = 128 // for the atomics of all items, before the first item's output
)

// Program is a kernel named Kernel, with its functions. Its arguments are an output buffer of zeros, Input and Scalars.
type Program struct {
	Block, Groups Shape // in items, and in work-groups
	DynamicLDS    int   // bytes
	Input         []byte
	Scalars       [2]uint32
	Stack         bool // it needs one, for calls or dynamic allocas
	Flat          bool // it needs flat addressing
	DPP           bool // it needs the lane operations that came with gfx8

	items              int // in a work-group
	globals            string
	rivalFirst, others string      // functions that stand before and after the rest, and are not reduced
	functions          []*function // the kernel is last
	ldsPadding         int         // more than the offsets of paired accesses reach
	r600               bool
	exchanges          int // how many each item runs, at most
}

// Kernel is the name of each program's kernel.
const Kernel = "kernel"

type function struct {
	name, symbol, header string
	attributes           string
	result               kind
	parameters           []parameter
	prologue             string
	blocks               []*block
}

type block struct {
	label      string
	statements []string
	end        string
	guarded    bool   // no goto may lead here
	simpleEnd  string // can stand for end, and still lets the program finish
}

// OutputBytes returns the size of the output buffer.
func (p *Program) OutputBytes() int { return sharedBytes + p.Groups.Count()*p.items*itemBytes }

// Describe says what a byte of the output holds.
func (p *Program) Describe(offset int) string {
	if offset < sharedBytes {
		return fmt.Sprint("shared byte ", offset)
	}
	item, at := (offset-sharedBytes)/itemBytes, (offset-sharedBytes)%itemBytes
	who := fmt.Sprintf("group %d, item %d", item/p.items, item%p.items)
	if at < 3*regionBytes {
		return fmt.Sprintf("%s, %s byte %d", who, []string{"global", "private", "LDS"}[at/regionBytes], at%regionBytes)
	}
	at -= 3 * regionBytes
	return fmt.Sprintf("%s, byte %d of %%v%d", who, at%variableBytes, at/variableBytes)
}

// Device returns the program's IR for the GPU.
func (p *Program) Device() string { return p.Part(func(int) bool { return true }) }

// Part is Device with only some of the functions defined, and the rest declared.
func (p *Program) Part(defines func(function int) bool) string {
	text := spell(p.text(defines), device)
	if p.r600 {
		return strings.NewReplacer("addrspace(4)", "addrspace(1)", "amdgcn.workitem.id.x", "r600.read.tidig.x").Replace(text)
	}
	return numberUnnamed(text)
}

// text has the lines of both spellings.
func (p *Program) text(defines func(function int) bool) string {
	var w strings.Builder
	if p.exchanges > 0 {
		fmt.Fprintf(&w, "@mailboxes = internal addrspace(3) global [%d x i64] poison, align 8\n", p.items)
	}
	fmt.Fprintf(&w, "@lds = internal addrspace(3) global [%d x i8] poison, align 16\n", p.ldsPadding+p.items*regionBytes)
	w.WriteString(p.globals + typeTags + p.rivalFirst)
	for i, f := range p.functions {
		if !defines(i) {
			fmt.Fprintf(&w, "declare %s\n", f.header)
			continue
		}
		fmt.Fprintf(&w, "define %s%s {\nentry:\n%s  br label %%%s\n", f.header, f.attributes, f.prologue, f.blocks[0].label)
		for _, b := range f.blocks {
			fmt.Fprintf(&w, "%s:\n%s%s", b.label, strings.Join(b.statements, ""), b.end)
		}
		w.WriteString("}\n")
	}
	return w.String() + p.others
}

// Reduce removes statements and branches for as long as the program still fails, or until the context ends.
func (p *Program) Reduce(ctx context.Context, fails func() bool) {
	type edit struct{ text, simpler *string }
	var edits []edit
	for _, f := range slices.Backward(p.functions) {
		for _, b := range f.blocks {
			edits = append(edits, edit{&b.end, &b.simpleEnd})
			for i := range b.statements {
				edits = append(edits, edit{&b.statements[i], new(string)})
			}
		}
	}
	exchange := func(some []edit) {
		for _, e := range some {
			*e.text, *e.simpler = *e.simpler, *e.text
		}
	}
	edits = slices.DeleteFunc(edits, func(e edit) bool { return *e.text == *e.simpler })
	for size, last := len(edits), 0; len(edits) > 0 && (size > 1 || len(edits) != last); {
		size, last = (size+1)/2, len(edits)
		var needed []edit
		for some := range slices.Chunk(edits, size) {
			if ctx.Err() != nil {
				return
			}
			if exchange(some); !fails() {
				exchange(some)
				needed = append(needed, some...)
			}
		}
		edits = needed
	}
}
