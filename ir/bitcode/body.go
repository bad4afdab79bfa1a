package bitcode

import (
	"github.com/wavepipe/wavepipe/ir"
)

// decoder reads one function's body. Its storage serves the next.
type decoder struct {
	*reader
	stream
	nested   stream
	f        *ir.Func
	scratch  ir.Body
	verifier ir.Verifier

	locals   []value
	metadata []ir.MDOperand
	imported map[uint64]ir.Value // the module's constants that are not interned
	forward  map[uint64]ir.Value // stand-ins for values that are used before they are defined
	insts    []ir.Value          // by the file's numbering; 0 for one that was left out
	current  int                 // the block being filled, as an index of Layout
	budget   int                 // of constants' parts
	bundle   string              // the tag of one that waits for its call

	localMetadata map[uint64]record
	locations     map[location]ir.MD
	location      ir.MD // the last that was given

	args    []ir.Value
	targets []ir.Block
	attrs   []ir.AttrSet
}

func (r *reader) body(f *ir.Func, b block) error {
	d, _ := r.decoders.Get().(*decoder)
	if d == nil {
		d = &decoder{reader: r, imported: map[uint64]ir.Value{}, forward: map[uint64]ir.Value{}, locals: []value{}}
		d.localMetadata, d.locations = map[uint64]record{}, map[location]ir.MD{}
	}
	clear(d.imported)
	clear(d.forward)
	clear(d.localMetadata)
	clear(d.locations)
	d.f, d.locals, d.metadata, d.insts, d.current, d.bundle = f, d.locals[:0], d.metadata[:0], d.insts[:0], 0, ""
	d.budget, d.location = 1<<20+64*len(b.data), 0
	d.stream.open(b, r.shared)
	f.Body = d.scratch
	f.Define()
	err := catch(r.m.File, f.Name, d.read)
	if err == nil {
		err = d.verifier.Func(f)
	}
	if d.scratch, f.Body = f.Body, (ir.Body{}); err == nil {
		f.Body = d.scratch.Copy()
	}
	r.decoders.Put(d)
	return err
}

func (d *decoder) read() {
	f := d.f
	for _, param := range f.Params {
		d.locals = append(d.locals, value{local: param})
	}
	for kind, b := d.entry(); kind != endEntry; kind, b = d.entry() {
		switch kind {
		case recordEntry:
			d.bodyRecord()
		case blockEntry:
			d.bodyBlock(b)
		}
	}
	if len(d.forward) > 0 {
		mapping := make([]ir.Value, f.NumValues())
		for id, standIn := range d.forward {
			v := lookup(d.values, d.locals, id, "value").local
			if v == 0 || f.Type(v) != f.Type(standIn) {
				damaged("a value is used with the wrong type")
			}
			mapping[standIn] = v
		}
		f.ReplaceAll(mapping)
	}
}

// The records of a function that are neither instructions nor debug information, and those of its names.
const (
	declareBlocks, bundle, blockAddressUsers = 1, 55, 60
	valueName, blockName                     = 1, 2
)

func (d *decoder) bodyBlock(b block) {
	f, s := d.f, &d.nested
	switch s.open(b, d.reader.shared); b.id {
	case constantsBlock:
		d.locals = d.constants(s, d.values, d.locals)
	case metadataBlock:
		d.metadata = d.metadataTable(s, d.reader.metadata, d.metadata, d.locals, d.localMetadata)
	case namesBlock:
		for s.scan() {
			if id := s.next(); s.code == blockName {
				f.SetBlockName(at(f.Layout, id, "block"), chars(s.rest()))
			} else if v := lookup(d.values, d.locals, id, "value"); s.code == valueName && v.konst == nil && v.local != 0 {
				f.SetValueName(v.local, chars(s.rest()))
			}
		}
	case attachmentBlock:
		for s.scan() {
			if len(s.ops)%2 == 0 {
				f.Metadata = d.attachments(s.ops, d.reader.metadata, d.metadata)
			} else if v := at(d.insts, s.next(), "instruction"); v != 0 {
				f.SetAttachments(v, append(d.attachments(s.rest(), d.reader.metadata, d.metadata), f.Attachments(v)...))
			}
		}
	}
}

func (d *decoder) bodyRecord() {
	f := d.f
	switch code := d.code; {
	case code == declareBlocks:
		n := d.next()
		if n > d.left()/2 || len(f.Layout) > 0 {
			damaged("a function has an impossible number of blocks")
		}
		for range n {
			f.AddBlock()
		}
	case code == bundle:
		if tag := at(d.bundleTags, d.next(), "operand bundle"); tag != "convergencectrl" { // no pass moves a convergent call
			d.bundle = tag
		}
	case code == sameLocation, code == debugLocation:
		d.locate()
	case code >= valueRecord && code <= declareValueRecord:
		d.debugRecord()
	case code == blockAddressUsers:
	default:
		b, v := at(f.Layout, uint64(d.current), "block"), d.instruction()
		if d.insts = append(d.insts, v); v == 0 {
			return
		}
		if f.Append(b, v); f.Type(v) != ir.Void {
			d.locals = append(d.locals, value{local: v})
		}
		if f.Op(v).IsTerminator() {
			d.current++
		}
	}
}

func (d *decoder) defined() uint64 { return uint64(len(d.values) + len(d.locals)) }

// absolute undoes the numbering of operands, which counts back from the next value.
func (d *decoder) absolute(distance uint64) uint64 { return uint64(uint32(d.defined() - distance)) }

// value returns the value with a number; t is its type if it is not yet defined.
func (d *decoder) value(id uint64, t ir.Type) ir.Value {
	if id >= d.defined() {
		if d.forward[id] == 0 {
			d.forward[id] = d.f.New(ir.Invalid, t)
		}
		return d.forward[id]
	}
	if id >= uint64(len(d.values)) {
		v := &d.locals[id-uint64(len(d.values))]
		if v.local == 0 {
			v.local = d.importValue(*v)
		}
		return v.local
	}
	v := d.values[id]
	if v.global != nil {
		return d.f.GlobalAddr(v.global)
	}
	if d.imported[id] == 0 {
		d.imported[id] = d.importValue(v)
	}
	return d.imported[id]
}

func (d *decoder) importValue(v value) ir.Value {
	if v.callee != nil {
		if v.callee.asm == nil {
			fail("intrinsic @%s can only be called", v.callee.name)
		}
		return d.f.InlineAsm(*v.callee.asm)
	}
	if d.budget -= int(v.parts) + len(v.konst.Args); d.budget < 0 {
		fail("the function's constants are too large")
	}
	return d.f.Import(v.konst)
}

// operand reads a value of a known type.
func (d *decoder) operand(t ir.Type) ir.Value { return d.value(d.absolute(d.next()), t) }

// typed reads a value, which is followed by its type if it is not yet defined.
func (d *decoder) typed() ir.Value {
	id := d.absolute(d.next())
	if id >= d.defined() {
		return d.value(id, d.valueType(d.next()))
	}
	return d.value(id, ir.Void)
}

func (d *decoder) label() ir.Block { return at(d.f.Layout, d.next(), "block") }
