package ir

import (
	"slices"
	"strconv"
	"strings"
)

// Facts are what the back end's passes have found out about an instruction, and tell one another. They are flags
// too, printed as the attachment !wavepipe.facts. The absence of a fact is always the safe answer.
const (
	FactUniform      Flags = 1 << (20 + iota) // the value is the same in all active lanes
	FactUnclobbered                           // a load of memory that the kernel has not written so far; a fence or barrier that need order only LDS
	FactInvariant                             // a load of memory that nothing writes while the kernel runs
	FactNonTemporal                           // an access that should not stay in the caches
	FactUnsigned24                            // a product whose factors fit 24 bits as unsigned numbers
	FactSigned24                              // or as signed ones
	FactEstimate                              // the conversion that a division starts from, whose later steps can all be scalar
	FactBased                                 // a sum of an address and then an offset
	FactLowNatural                            // a join whose low dword has no sign bit
	FactLowHalf                               // a pack16 whose first operand has nothing in its upper half
	FactBesideCopies                          // an access to LDS that no load into LDS overlaps

	Facts = FactBesideCopies<<1 - FactUniform
)

var factNames = [...]string{
	"uniform", "unclobbered", "invariant", "nontemporal", "unsigned24", "signed24", "estimate", "based", "low-natural", "low-half",
	"beside-copies",
}

// MDFacts is the kind of attachment that stands for an instruction's facts in text.
const MDFacts MDKind = "wavepipe.facts"

// IsUniform reports whether the value is known to be the same in all active lanes.
func (in *Inst) IsUniform() bool { return in.Flags&FactUniform != 0 || in.Op.IsConst() }

// Object returns the number of the allocation that an access touches, or 0 if that is unknown.
// Accesses to different objects never overlap.
func (in *Inst) Object() uint8 { return in.auxByte(auxType) }

// SetObject sets what Object returns.
func (in *Inst) SetObject(object uint8) { in.setAuxByte(auxType, object) }

// FactWords spells an instruction's facts and its object.
func (in *Inst) FactWords() (words []string) {
	for i := 0; in.Flags&Facts != 0 && i < len(factNames); i++ {
		if in.Flags&(FactUniform<<i) != 0 {
			words = append(words, factNames[i])
		}
	}
	if in.Op.Is(OpAccesses) && in.Object() != 0 {
		words = append(words, "object "+strconv.Itoa(int(in.Object())))
	}
	return words
}

// SetFactWord undoes FactWords for one word, and reports whether it is known.
func (in *Inst) SetFactWord(word string) bool {
	if i := slices.Index(factNames[:], word); i >= 0 {
		in.Flags |= FactUniform << i
		return true
	}
	object, err := strconv.ParseUint(strings.TrimPrefix(word, "object "), 10, 8)
	if err != nil || !in.Op.Is(OpAccesses) {
		return false
	}
	in.SetObject(uint8(object))
	return true
}
