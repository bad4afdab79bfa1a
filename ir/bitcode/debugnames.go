package bitcode

import (
	"strconv"
	"strings"
	"sync"
)

// enumeration has the words by which the text of debug information spells numbers.
type enumeration struct {
	numbers map[string]uint64
	words   map[uint64]string
	isSet   bool
}

// enumerate reads a list in which each word has the number after the last, unless it is followed by "=N".
func enumerate(prefix, list string) *enumeration {
	e, n := &enumeration{numbers: map[string]uint64{}, words: map[uint64]string{}}, uint64(0)
	for item := range strings.FieldsSeq(list) {
		word, number, given := strings.Cut(item, "=")
		if n++; given {
			n, _ = strconv.ParseUint(number, 0, 64)
		}
		e.numbers[prefix+word], e.words[n] = n, prefix+word
	}
	return e
}

// enumerateBits is enumerate for a set, whose list counts in bits.
func enumerateBits(prefix, list string, fields map[string]uint64) *enumeration {
	e := &enumeration{numbers: map[string]uint64{}, words: map[uint64]string{}, isSet: true}
	for word, bit := range enumerate(prefix, list).numbers {
		e.numbers[word], e.words[1<<bit] = 1<<bit, word
	}
	for word, n := range fields {
		e.numbers[prefix+word] = n
	}
	return e
}

// spell returns the words for a number, and digits for what has none. A nil enumeration has no words.
func (e *enumeration) spell(n uint64) string {
	if e != nil && e.words[n] != "" {
		return e.words[n]
	}
	var words []string
	for bit := uint64(1); e != nil && e.isSet && bit <= n && bit != 0; bit <<= 1 {
		if word := e.words[n&bit]; word != "" {
			words, n = append(words, word), n&^bit
		}
	}
	if n != 0 || words == nil {
		words = append(words, strconv.FormatUint(n, 10))
	}
	return strings.Join(words, " | ")
}

func (e *enumeration) number(text string) (n uint64) {
	for word := range strings.SplitSeq(text, "|") {
		word = strings.TrimSpace(word)
		part, err := strconv.ParseUint(word, 10, 64)
		if negative, errSigned := strconv.ParseInt(word, 10, 64); err != nil && errSigned == nil {
			part = uint64(negative)
		} else if known := false; err != nil {
			if e != nil {
				part, known = e.numbers[word]
			}
			if !known {
				fail("the word %s of the debug information has no known number; write text with -S", word)
			}
		}
		n |= part
	}
	return n
}

func numberedWords(word string, first, count int) (list string) {
	for i := range count {
		list += " " + word + strconv.Itoa(i) + "=" + strconv.Itoa(first+i)
	}
	return list
}

var enumerations = sync.OnceValue(func() map[string]*enumeration {
	return map[string]*enumeration{
		"bool":     enumerate("", "false=0 true"),
		"emission": enumerate("", "NoDebug=0 FullDebug LineTablesOnly DebugDirectivesOnly"),
		"names":    enumerate("", "Default=0 GNU None Apple"),
		"checksum": enumerate("CSK_", "MD5 SHA1 SHA256"),
		"macinfo":  enumerate("DW_MACINFO_", "define undef start_file end_file"),
		"tag": enumerate("DW_TAG_", `array_type class_type entry_point enumeration_type formal_parameter
			imported_declaration=8 member=13 pointer_type=15 reference_type string_type=18 structure_type
			subroutine_type=21 typedef union_type unspecified_parameters variant inheritance=28 module=30
			ptr_to_member_type set_type subrange_type base_type=36 const_type=38 constant friend=42 namelist
			template_type_parameter=47 template_value_parameter variant_part=51 variable volatile_type
			restrict_type=55 interface_type namespace imported_module unspecified_type imported_unit=61
			rvalue_reference_type=66 template_alias atomic_type=71 immutable_type=75
			GNU_template_template_param=0x4106 GNU_template_parameter_pack`),
		"encoding": enumerate("DW_ATE_", `address boolean complex_float float signed signed_char unsigned
			unsigned_char imaginary_float packed_decimal numeric_string edited signed_fixed unsigned_fixed
			decimal_float UTF UCS ASCII`),
		"language": enumerate("DW_LANG_", `C89 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83
			Modula2 Java C99 Ada95 Fortran95 PLI ObjC ObjC_plus_plus UPC D Python OpenCL Go Modula3 Haskell
			C_plus_plus_03 C_plus_plus_11 OCaml Rust C11 Swift Julia Dylan C_plus_plus_14 Fortran03 Fortran08
			RenderScript BLISS Kotlin Zig Crystal C_plus_plus_17=0x2a C_plus_plus_20 C17 Fortran18 Ada2005 Ada2012
			HIP Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL`),
		"cc": enumerate("DW_CC_", `normal program nocall pass_by_reference pass_by_value LLVM_SpirFunction=0xc6
			LLVM_DeviceKernel`),
		"op": enumerate("DW_OP_", `addr=3 deref=6 constu=0x10 consts dup drop over pick swap rot xderef abs and div
			minus mod mul neg not or plus plus_uconst shl shr shra xor bra eq ge gt le lt ne skip regx=0x90 fbreg bregx
			piece deref_size xderef_size nop push_object_address stack_value=0x9f LLVM_fragment=0x1000 LLVM_convert
			LLVM_tag_offset LLVM_entry_value LLVM_implicit_pointer LLVM_arg LLVM_extract_bits_sext
			LLVM_extract_bits_zext`+numberedWords("lit", 0x30, 32)),
		"flags": enumerateBits("DIFlag", `FwdDecl=2 AppleBlock ReservedBit4 Virtual Artificial Explicit Prototyped
			ObjcClassComplete ObjectPointer Vector StaticMember LValueReference RValueReference ExportSymbols
			IntroducedVirtual=18 BitField NoReturn TypePassByValue=22 TypePassByReference EnumClass Thunk NonTrivial
			BigEndian LittleEndian AllCallsDescribed`, map[string]uint64{
			"Zero": 0, "Private": 1, "Protected": 2, "Public": 3, "IndirectVirtualBase": 1<<2 | 1<<5,
			"SingleInheritance": 1 << 16, "MultipleInheritance": 2 << 16, "VirtualInheritance": 3 << 16,
		}),
		"spflags": enumerateBits("DISPFlag", `Virtual=0 PureVirtual LocalToUnit Definition Optimized Pure Elemental
			Recursive MainSubprogram Deleted ObjCDirect=11`, map[string]uint64{"Zero": 0}),
	}
})

// operandCounts has the operations of a DIExpression that take operands.
var operandCounts = map[uint64]int{
	0x10: 1, 0x11: 1, 0x23: 1, 0x90: 1, 0x92: 2, 0x94: 1, 0x95: 1,
	0x1000: 2, 0x1001: 2, 0x1002: 1, 0x1003: 1, 0x1005: 1, 0x1006: 2, 0x1007: 2,
}
