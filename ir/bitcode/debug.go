package bitcode

import (
	"math/big"
	"slices"
	"strconv"

	"github.com/wavepipe/wavepipe/ir"
)

func literalField(label, text string) ir.MDOperand {
	return ir.MDOperand{Field: label, Form: ir.MDLiteral, Text: text}
}

// read turns a record into the fields that its text has. The entry function gives metadata by its number from 1.
func (form *debugForm) read(rec *record, entry func(uint64) ir.MDOperand) (fields []ir.MDOperand) {
	head := rec.next()
	if label := headFlags[form.kind]; label != "" && head&2 != 0 {
		fields = append(fields, literalField(label, "true"))
	}
	switch form.kind {
	case "DIExpression":
		return expressionFields(rec)
	case "DIEnumerator":
		return append(fields, enumeratorFields(rec, head&2 != 0, entry)...)
	}
	for _, field := range form.fields {
		if !rec.more() {
			break
		}
		n, how := rec.next(), field.form
		if how == "size" && head&sizeIsRef[form.kind] != 0 {
			how = "bound"
		}
		var o ir.MDOperand
		switch how {
		case "scope":
			o = entry(n + 1)
		case "ref", "text", "bound":
			o = entry(n)
			if bits, ok := o.Int(); ok && how == "bound" {
				o = literalField("", strconv.FormatInt(ir.SignExtend(bits, o.Const.Type.Bits()), 10))
			} else if how == "text" {
				o = ir.MDOperand{Form: ir.MDString, Text: o.Text}
			}
		case "space":
			if n != 0 {
				o = literalField("", strconv.FormatUint(n-1, 10))
			}
		default:
			if n != field.usual || field.required {
				o = literalField("", field.spell(n))
			}
		}
		if o.Field = field.label; o.Form != ir.MDNull || field.required {
			fields = append(fields, o)
		}
	}
	return fields
}

func (field *debugField) spell(n uint64) string {
	const versionedLanguage = 1 << 63
	switch {
	case field.form == "signed":
		return strconv.Itoa(int(int32(n)))
	case field.form == "language" && n&versionedLanguage != 0: // of DWARF 6, which counts them in another way
		return "DW_LANG_C"
	}
	return field.words.spell(n)
}

func expressionFields(rec *record) (fields []ir.MDOperand) {
	for rec.more() {
		op := rec.next()
		fields = append(fields, literalField("", enumerations()["op"].spell(op)))
		for range min(operandCounts[op], len(rec.ops)-rec.used) {
			fields = append(fields, literalField("", strconv.FormatUint(rec.next(), 10)))
		}
	}
	return fields
}

func enumeratorFields(rec *record, isUnsigned bool, entry func(uint64) ir.MDOperand) []ir.MDOperand {
	width, name, value := rec.next(), entry(rec.next()), new(big.Int)
	if width == 0 || width > ir.MaxIntBits || len(rec.ops) > ir.MaxIntBits/64+4 {
		damaged("an enumerator has an impossible width")
	}
	for _, word := range slices.Backward(rec.rest()) {
		value.Or(value.Lsh(value, 64), new(big.Int).SetUint64(signed(word)))
	}
	if !isUnsigned && value.Bit(int(width-1)) != 0 {
		value.Sub(value, new(big.Int).Lsh(big.NewInt(1), uint(width)))
	}
	return []ir.MDOperand{{Field: "name", Form: ir.MDString, Text: name.Text}, literalField("value", value.String())}
}

// location is the operands of a record that gives an instruction its !dbg.
type location struct{ line, column, scope, inlinedAt uint64 }

// lastInst returns the instruction that was just read, or 0 if it was left out.
func (d *decoder) lastInst() ir.Value { return at(d.insts, uint64(len(d.insts)-1), "instruction") }

func (d *decoder) metadataEntry(id uint64) ir.MDOperand {
	return lookup(d.reader.metadata, d.metadata, id, "metadata")
}

func (d *decoder) locate() {
	if d.code == debugLocation {
		l := location{d.next(), d.next(), d.next(), d.next()}
		if d.location = d.locations[l]; d.location == 0 {
			d.location = d.newLocation(l)
			d.locations[l] = d.location
		}
	}
	if v := d.lastInst(); v != 0 {
		d.f.Inst(v).Debug = d.location
	}
}

func (d *decoder) newLocation(l location) ir.MD {
	fields := append(make([]ir.MDOperand, 0, 3+min(l.inlinedAt, 1)),
		literalField("line", strconv.FormatUint(l.line, 10)), literalField("column", strconv.FormatUint(l.column, 10)),
		ir.MDOperand{Field: "scope", Form: ir.MDRef, Node: d.metadataEntry(l.scope - 1).Node})
	if l.inlinedAt != 0 {
		fields = append(fields, ir.MDOperand{Field: "inlinedAt", Form: ir.MDRef, Node: d.metadataEntry(l.inlinedAt - 1).Node})
	}
	return d.m.AddNode(ir.MDNode{Kind: "DILocation", Ops: fields})
}

// debugRecord reads one that stands before the last instruction. It is left out if it names what was.
func (d *decoder) debugRecord() {
	simple := d.code == simpleValueRecord
	if simple {
		d.code = valueRecord
	}
	form := recordForms[d.code]
	record := ir.DebugRecord{Kind: form.kind, Args: make([]ir.DebugArg, len(form.places))}
	for _, place := range form.places {
		arg := &record.Args[place]
		if simple && place == 0 {
			arg.Values = []ir.Value{d.typed()}
		} else if *arg = d.debugArg(d.next()); arg.MD.Form == ir.MDNull && arg.Values == nil && !arg.IsList {
			return
		}
	}
	if v := d.lastInst(); v != 0 {
		d.f.SetDebugRecords(v, append(d.f.DebugRecords(v), record))
	}
}

func (d *decoder) debugArg(id uint64) (arg ir.DebugArg) {
	value := func(id uint64) []ir.Value {
		if local := d.localMetadata[id]; local.code == constantMetadata {
			return []ir.Value{d.value(local.ops[1], d.valueType(local.ops[0]))}
		} else if o := d.metadataEntry(id); o.Form == ir.MDConst {
			return []ir.Value{d.f.Import(o.Const)}
		}
		return nil
	}
	if list := d.localMetadata[id]; list.code == argListMetadata {
		for _, id := range list.ops {
			arg.Values = append(arg.Values, value(id)...)
		}
		arg.IsList = true
	} else if arg.Values = value(id); arg.Values == nil {
		arg.MD = d.metadataEntry(id)
	}
	return arg
}
