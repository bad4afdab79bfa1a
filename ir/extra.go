package ir

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
)

// extra is what only some values have. What its fields point at is shared
// between copies, so it is replaced and never changed.
type extra struct {
	attached []Attachment
	attrs    *Attrs
	debug    []DebugRecord
	shared   bool // by several values, so it is copied before a change
}

// DebugRecord is a #dbg_ record that stands before an instruction.
type DebugRecord struct {
	Kind string // "value", "declare", "assign" or "label"
	Args []DebugArg
}

// DebugArg is an operand of a debug record: values of the function if Values
// is not empty or IsList is set, and metadata otherwise. It is not a use: a
// value that has been deleted prints as poison.
type DebugArg struct {
	Values []Value
	IsList bool // written as !DIArgList(...)
	MD     MDOperand
}

func (f *Body) extraOf(v Value) *extra { return &f.extras[f.insts[v].extra] }

func (f *Body) ownExtra(v Value) *extra {
	if in := &f.insts[v]; in.extra == 0 || f.extras[in.extra].shared {
		own := f.extras[in.extra]
		own.shared, in.extra = false, uint32(len(f.extras))
		f.extras = table.Append(f.extras, own)
	}
	return f.extraOf(v)
}

// share gives v, which has no extra, a recent one that holds only this, if there is one.
// Most accesses have one of a few tags, and most calls the same attributes.
func (f *Body) share(v Value, attached []Attachment, attrs *Attrs) bool {
	const recent = 32
	for i := len(f.extras) - 1; f.insts[v].extra == 0 && i > max(len(f.extras)-1-recent, 0); i-- {
		if x := &f.extras[i]; x.attrs == attrs && x.debug == nil && sameAttachments(x.attached, attached) {
			x.shared, f.insts[v].extra = true, uint32(i)
			return true
		}
	}
	return false
}

func sameAttachments(a, b []Attachment) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || a[0].Node == b[0].Node && slices.Equal(a, b))
}

// ValueName returns the name of v, or "". Names need not be unique.
func (f *Body) ValueName(v Value) string { return nameAt(f.names, int(v)) }

// SetValueName names a parameter or instruction.
func (f *Body) SetValueName(v Value, name string) { setName(&f.names, int(v), name, f.insts) }

// BlockName returns the name of b, or "".
func (f *Body) BlockName(b Block) string { return nameAt(f.labels, int(b)) }

// SetBlockName names b.
func (f *Body) SetBlockName(b Block, name string) { setName(&f.labels, int(b), name, f.blocks) }

func nameAt(names []string, i int) string {
	if i < len(names) {
		return names[i]
	}
	return ""
}

// setName takes a function that has many names to have one for all that it has room for.
func setName[T any](names *[]string, i int, name string, named []T) {
	const many = 256
	if name == "" && i >= len(*names) {
		return
	}
	if i >= cap(*names) && len(*names) >= many {
		*names = table.Spare(*names, cap(named)-len(*names))
	}
	*names = table.Grown(*names, i+1)
	(*names)[i] = name
}

// Attachments returns the metadata attached to v, but for !dbg, which is part of its [Position].
// The caller must not change it.
func (f *Body) Attachments(v Value) []Attachment { return f.extraOf(v).attached }

// SetAttachments replaces the metadata attached to v, and keeps list. A !dbg in it goes to v's Position.
func (f *Body) SetAttachments(v Value, list []Attachment) {
	if i := slices.IndexFunc(list, func(a Attachment) bool { return a.Kind == MDDebug }); i >= 0 {
		f.insts[v].Debug, list = list[i].Node, append(list[:i:i], list[i+1:]...)
	}
	if (len(list) > 0 || f.insts[v].extra != 0) && !f.share(v, list, nil) {
		f.ownExtra(v).attached = list
	}
}

// Attached returns the node of a kind that is attached to v, or 0.
func (f *Body) Attached(v Value, kind MDKind) MD {
	if kind == MDDebug {
		return f.insts[v].Debug
	}
	return findAttachment(f.Attachments(v), kind)
}

// Attach attaches a node to v, or removes the kind if node is 0.
func (f *Body) Attach(v Value, kind MDKind, node MD) {
	if kind == MDDebug {
		f.insts[v].Debug = node
		return
	}
	list := slices.DeleteFunc(slices.Clone(f.Attachments(v)), func(a Attachment) bool { return a.Kind == kind })
	if node != 0 {
		list = append(list, Attachment{kind, node})
	}
	f.SetAttachments(v, list)
}

// CallAttrs returns the attributes of a call or intrinsic. Params[0] belongs
// to the first argument, not to the callee.
func (f *Body) CallAttrs(v Value) Attrs {
	if attrs := f.extraOf(v).attrs; attrs != nil {
		return *attrs
	}
	return Attrs{}
}

// SetCallAttrs sets the attributes of a call or intrinsic, and keeps attrs, which may be nil.
func (f *Body) SetCallAttrs(v Value, attrs *Attrs) {
	if attrs != f.extraOf(v).attrs && !f.share(v, nil, attrs) {
		f.ownExtra(v).attrs = attrs
	}
}

// DebugRecords returns the records before v. The caller must not change them.
func (f *Body) DebugRecords(v Value) []DebugRecord { return f.extraOf(v).debug }

// SetDebugRecords replaces the records before v, and keeps records.
func (f *Body) SetDebugRecords(v Value, records []DebugRecord) {
	if len(records) > 0 || f.extraOf(v).debug != nil {
		f.ownExtra(v).debug = records
	}
}

// copyInfo gives v the source position, name, metadata and call attributes of
// value src of from. Debug records name values of from, and stay behind.
func (f *Body) copyInfo(v Value, from *Body, src Value) {
	in, old := &f.insts[v], &from.insts[src]
	in.Position = old.Position
	f.SetValueName(v, from.ValueName(src))
	if old.extra != 0 || in.extra != 0 {
		info := from.extras[old.extra]
		if f.share(v, info.attached, info.attrs) {
			return
		}
		mine := f.ownExtra(v)
		mine.attached, mine.attrs = info.attached, info.attrs
	}
}

func remapDebug(records []DebugRecord, mapping []Value) []DebugRecord {
	shared := true
	for i := range records {
		for j, arg := range records[i].Args {
			for k, v := range arg.Values {
				if to := resolve(mapping, v); to != v {
					if shared {
						records, shared = slices.Clone(records), false
					}
					args := slices.Clone(records[i].Args)
					args[j].Values = slices.Clone(args[j].Values)
					args[j].Values[k], records[i].Args = to, args
				}
			}
		}
	}
	return records
}

// Range returns the half-open, possibly wrapping range of v that its !range
// metadata or range attribute promises, if that is one interval.
func (f *Body) Range(v Value) (lo, hi uint64, ok bool) {
	if md := f.Attached(v, MDRange); md != 0 {
		if ops := f.module.Node(md).Ops; len(ops) == 2 {
			lo, okLo := ops[0].Int()
			hi, okHi := ops[1].Int()
			return lo, hi, okLo && okHi
		}
	}
	return f.CallAttrs(v).Ret.Range()
}

// FPMath returns the error in ULPs that !fpmath allows v, or 0.
func (f *Body) FPMath(v Value) float64 {
	if md := f.Attached(v, MDFPMath); md != 0 {
		if ops := f.module.Node(md).Ops; len(ops) > 0 && ops[0].Const != nil && ops[0].Const.Op == ConstFloat {
			return FloatFromBits(ops[0].Const.Type, ops[0].Const.Bits)
		}
	}
	return 0
}
