// Package bitcode reads the binary form of LLVM IR, as LLVM 15 to 22 write it, and writes it for LLVM 22.
//
// Function bodies are read, and verified, when they are first materialized.
// Different functions may be materialized side by side.
package bitcode

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strings"
	"sync"

	"github.com/wavepipe/wavepipe/ir"
)

const (
	magic        = "BC\xc0\xde"
	wrapperMagic = "\xde\xc0\x17\x0b"
)

// The kinds of block.
const (
	infoBlock           = 0
	moduleBlock         = 8
	attrListBlock       = 9
	attrGroupBlock      = 10
	constantsBlock      = 11
	functionBlock       = 12
	identificationBlock = 13
	namesBlock          = 14
	metadataBlock       = 15
	attachmentBlock     = 16
	typeBlock           = 17
	bundleTagBlock      = 21
	metadataKindBlock   = 22
	stringTableBlock    = 23
	scopeNameBlock      = 26
)

// reader holds what the module block defines. Once Parse has returned it is only read.
type reader struct {
	m       *ir.Module
	shared  map[uint64][]abbrev
	strings string

	types       []ir.Type
	groups      map[uint64]attrGroup
	attrLists   []*ir.Attrs
	values      []value
	metadata    []ir.MDOperand
	kinds       map[uint64]ir.MDKind
	scopes      []string
	bundleTags  []string
	sections    []string
	comdats     []*ir.Comdat
	allocaSpace int

	bodies   []*ir.Func // the definitions whose blocks have not been seen
	inits    []initializer
	decoders sync.Pool
}

// Is reports whether data begins as bitcode does, bare or in its wrapper.
func Is(data []byte) bool {
	return bytes.HasPrefix(data, []byte(magic)) || bytes.HasPrefix(data, []byte(wrapperMagic))
}

// Parse reads a module; file names it in messages. The module refers to data until all its
// functions are materialized. A fault in the file is an [*ir.Error], from Parse or from Materialize.
func Parse(file string, data []byte) (*ir.Module, error) {
	r := &reader{m: ir.NewModule(), shared: map[uint64][]abbrev{}, groups: map[uint64]attrGroup{}, kinds: map[uint64]ir.MDKind{}}
	r.m.File, r.scopes = file, []string{"singlethread", ""} // a file need list no scopes if it has only these
	if err := catch(file, "", func() { r.file(unwrap(data)) }); err != nil {
		return nil, cmp.Or(r.m.CheckTriple(), err)
	}
	return r.m, nil
}

func catch(file, function string, do func()) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case fault:
			err = &ir.Error{File: file, Func: function, Msg: string(value)}
		default:
			panic(value)
		}
	}()
	do()
	return nil
}

func unwrap(data []byte) []byte {
	if bytes.HasPrefix(data, []byte(wrapperMagic)) && len(data) >= 16 {
		offset, size := uint64(binary.LittleEndian.Uint32(data[8:])), uint64(binary.LittleEndian.Uint32(data[12:]))
		if offset+size > uint64(len(data)) {
			damaged("it ends too early")
		}
		data = data[offset : offset+size]
	}
	if !bytes.HasPrefix(data, []byte(magic)) {
		fail("this is not LLVM bitcode")
	}
	return data[len(magic):]
}

func (r *reader) open(b block) *stream {
	s := new(stream)
	s.open(b, r.shared)
	return s
}

// file finds the module and its string table, which follows it.
func (r *reader) file(data []byte) {
	const smallestBlock = 64
	var module, names block
	for top := r.open(block{width: 2, data: data}); top.left() > smallestBlock; {
		switch kind, b := top.entry(); {
		case kind == endEntry: // padding
			top.pos += top.left()
		case kind != blockEntry:
			damaged("there is a record outside all blocks")
		case b.id == identificationBlock:
			r.identification(r.open(b))
		case b.id == moduleBlock && module.data != nil:
			fail("the file holds several modules; split it with llvm-modextract")
		case b.id == moduleBlock:
			module = b
		case b.id == stringTableBlock:
			names = b
		}
	}
	if module.data == nil || names.data == nil {
		damaged("it ends too early, or is older than LLVM 5")
	}
	for s := r.open(names); s.scan(); {
		r.strings = string(s.blob)
	}
	r.findTriple(r.open(module))
	r.module(r.open(module))
}

// findTriple looks ahead for the triple, since the types before it may fail for being those of another processor.
func (r *reader) findTriple(s *stream) {
	for kind, _ := s.entry(); kind != endEntry; kind, _ = s.entry() {
		if kind == recordEntry && s.code == moduleTriple {
			r.m.Triple = chars(s.ops)
			return
		}
	}
}

func (r *reader) identification(s *stream) {
	const epoch = 2
	for s.scan() {
		if s.code == epoch && s.next() != 0 {
			fail("this bitcode is of a later epoch than that of LLVM 22")
		}
	}
}

func (r *reader) module(s *stream) {
	for {
		switch kind, b := s.entry(); kind {
		case recordEntry:
			r.moduleRecord(&s.record)
		case blockEntry:
			r.nestedBlock(b)
		case endEntry:
			if len(r.bodies) > 0 {
				damaged("a function's body is missing")
			}
			for _, init := range r.inits {
				init.global.Init = at(r.values, init.value, "value").constant()
			}
			return
		}
	}
}

func (r *reader) nestedBlock(b block) {
	if b.id == functionBlock {
		f := at(r.bodies, 0, "function")
		r.bodies = r.bodies[1:]
		f.DefineLazily(func(f *ir.Func) error { return r.body(f, b) })
		return
	}
	switch s := r.open(b); b.id {
	case infoBlock:
		s.blockInfo(r.shared)
	case typeBlock:
		r.typeTable(s)
	case attrGroupBlock:
		r.attrGroups(s)
	case attrListBlock:
		r.attrTable(s)
	case constantsBlock:
		r.values = r.constants(s, nil, r.values)
	case metadataBlock:
		r.metadata = r.metadataTable(s, nil, r.metadata, nil, nil)
	case metadataKindBlock:
		for s.scan() {
			id := s.next()
			r.kinds[id] = ir.MDKind(chars(s.rest()))
		}
	case scopeNameBlock:
		r.scopes = stringList(s)
	case bundleTagBlock:
		r.bundleTags = stringList(s)
	}
}

func stringList(s *stream) (list []string) {
	for s.scan() {
		list = append(list, chars(s.ops))
	}
	return list
}

// The records of the module.
const (
	moduleVersion, moduleTriple, moduleDataLayout, moduleAsm, moduleSection                  = 1, 2, 3, 4, 5
	moduleVariable, moduleFunction, moduleComdat, moduleAlias, moduleSourceName, moduleIFunc = 7, 8, 12, 14, 16, 18
)

var comdatSelections = []string{"any", "exactmatch", "largest", "nodeduplicate", "samesize"}

func (r *reader) moduleRecord(rec *record) {
	switch rec.code {
	case moduleVersion:
		if rec.next() != 2 {
			fail("this version of the bitcode format is not supported; LLVM 15 to 22 write the one that is")
		}
	case moduleTriple:
		if r.m.Triple = chars(rec.ops); strings.HasPrefix(r.m.Triple, "r600") {
			r.m.Types.SetPointerBits(32)
		}
	case moduleDataLayout:
		if r.m.DataLayout = chars(rec.ops); strings.Contains("-"+r.m.DataLayout, "-A5") {
			r.allocaSpace = ir.PrivateSpace
		}
	case moduleAsm:
		r.m.Asm = strings.Split(strings.TrimSuffix(chars(rec.ops), "\n"), "\n")
	case moduleSection:
		r.sections = append(r.sections, chars(rec.ops))
	case moduleSourceName:
		r.m.SourceName = chars(rec.ops)
	case moduleComdat:
		name := r.name(rec)
		r.comdats = append(r.comdats, &ir.Comdat{Name: name, Selection: at(comdatSelections, rec.next()-1, "kind of comdat")})
	case moduleVariable:
		r.variable(rec)
	case moduleFunction:
		r.function(rec)
	case moduleAlias:
		r.alias(rec)
	case moduleIFunc:
		fail("ifunc is not supported on AMDGPU")
	}
}
