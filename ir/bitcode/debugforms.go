package bitcode

import (
	"strconv"
	"strings"
	"sync"
)

// debugSpec gives the record of each kind of debug node, for the reader and the writer: the kind, its code,
// the bits that its first operand has beside "distinct", and then the other operands.
//
// An operand is LABEL:FORM, with "!" if the text must have it, and "=WORD" if its default is not zero.
// The forms are ref (a node, string or constant, or null), scope (never null), bound (a ref that may be a number),
// size (a number that LLVM 21 made a ref), int, signed, space (one more than the number), and the enumerations.
const debugSpec = `
DILocation 7 0 line:int column:int scope:scope inlinedAt:ref isImplicitCode:bool
DISubrange 13 4 count:bound lowerBound:bound upperBound:bound stride:bound
DIEnumerator 14 4
DIBasicType 15 0 tag:tag=DW_TAG_base_type name:ref size:size align:int encoding:encoding flags:flags
DIFile 16 0 filename:text! directory:text! checksumkind:checksum checksum:ref source:ref
DIDerivedType 17 0 tag:tag! name:ref file:ref line:int scope:ref baseType:ref! size:size align:int offset:size
	flags:flags extraData:ref dwarfAddressSpace:space annotations:ref
DICompositeType 18 2 tag:tag! name:ref file:ref line:int scope:ref baseType:ref size:size align:int offset:size
	flags:flags elements:ref runtimeLang:language vtableHolder:ref templateParams:ref identifier:ref
	discriminator:ref dataLocation:ref associated:ref allocated:ref rank:bound annotations:ref
DISubroutineType 19 2 flags:flags types:ref! cc:cc
DICompileUnit 20 0 language:language! file:ref! producer:ref isOptimized:bool flags:ref runtimeVersion:int
	splitDebugFilename:ref emissionKind:emission enums:ref retainedTypes:ref subprograms:ref globals:ref imports:ref
	dwoId:int macros:ref splitDebugInlining:bool=true debugInfoForProfiling:bool nameTableKind:names
	rangesBaseAddress:bool sysroot:ref sdk:ref
DISubprogram 21 6 scope:ref name:ref linkageName:ref file:ref line:int type:ref scopeLine:int containingType:ref
	spFlags:spflags! virtualIndex:int flags:flags unit:ref templateParams:ref declaration:ref retainedNodes:ref
	thisAdjustment:signed thrownTypes:ref annotations:ref targetFuncName:ref
DILexicalBlock 22 0 scope:ref! file:ref line:int column:int
DILexicalBlockFile 23 0 scope:ref! file:ref discriminator:int!
DINamespace 24 0 scope:ref! name:ref
DITemplateTypeParameter 25 0 name:ref type:ref! defaulted:bool
DITemplateValueParameter 26 0 tag:tag=DW_TAG_template_value_parameter name:ref type:ref defaulted:bool value:ref!
DIGlobalVariable 27 4 scope:ref name:ref linkageName:ref file:ref line:int type:ref isLocal:bool
	isDefinition:bool=true declaration:ref templateParams:ref align:int annotations:ref
DILocalVariable 28 2 scope:ref! name:ref file:ref line:int type:ref arg:int flags:flags align:int annotations:ref
DIExpression 29 6
DIImportedEntity 31 0 tag:tag! scope:ref! entity:ref line:int name:ref file:ref elements:ref
DIMacro 33 0 type:macinfo! line:int name:text! value:ref
DIMacroFile 34 0 type:macinfo=DW_MACINFO_start_file line:int file:ref! nodes:ref
DIGlobalVariableExpression 37 0 var:ref! expr:ref!
DILabel 40 0 scope:ref! name:text! file:ref! line:int! column:int
DIAssignID 47 0`

type debugForm struct {
	kind       string
	code, head uint64
	fields     []debugField
}

type debugField struct {
	label, form string
	words       *enumeration
	required    bool
	usual       uint64
}

// headFlags are the fields that lie in the second bit of the first operand.
var headFlags = map[string]string{"DINamespace": "exportSymbols", "DIEnumerator": "isUnsigned", "DILabel": "isArtificial"}

// sizeIsRef has the bit of the first operand that says so.
var sizeIsRef = map[string]uint64{"DIBasicType": 2, "DIDerivedType": 2, "DICompositeType": 4}

// debugForms returns the forms by their codes and by their kinds.
var debugForms = sync.OnceValues(func() (map[uint64]*debugForm, map[string]*debugForm) {
	byCode, byKind := map[uint64]*debugForm{}, map[string]*debugForm{}
	for entry := range strings.SplitSeq(debugSpec[3:], "\nDI") {
		words := strings.Fields(entry)
		form := &debugForm{kind: "DI" + words[0]}
		form.code, _ = strconv.ParseUint(words[1], 10, 8)
		form.head, _ = strconv.ParseUint(words[2], 10, 8)
		for _, word := range words[3:] {
			var field debugField
			word, usual, hasUsual := strings.Cut(word, "=")
			word, field.required = strings.CutSuffix(word, "!")
			field.label, field.form, _ = strings.Cut(word, ":")
			if field.words = enumerations()[field.form]; hasUsual {
				field.usual = field.words.number(usual)
			}
			form.fields = append(form.fields, field)
		}
		byCode[form.code], byKind[form.kind] = form, form
	}
	return byCode, byKind
})

// The records of debug information in a function.
const (
	sameLocation, debugLocation                        = 33, 35
	valueRecord, declareRecord, assignRecord           = 61, 62, 63
	simpleValueRecord, labelRecord, declareValueRecord = 64, 65, 66
)

// recordForms has the kind of each debug record, and the place in its text of each of its operands.
var recordForms = map[uint64]struct {
	kind   string
	places []int
}{
	valueRecord: {"value", []int{3, 1, 2, 0}}, declareRecord: {"declare", []int{3, 1, 2, 0}},
	assignRecord: {"assign", []int{6, 1, 2, 0, 3, 5, 4}}, labelRecord: {"label", []int{1, 0}},
	declareValueRecord: {"declare_value", []int{3, 1, 2, 0}},
}
