package bitcode

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
)

// attrKeys has the keyword of each attribute, by its number in bitcode.
var attrKeys = [...]string{
	1: "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias",
	10: "nobuiltin", "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind", "noredzone", "noreturn", "nounwind", "optsize",
	20: "readnone", "readonly", "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq", "sspstrong", "sret",
	30: "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin", "cold", "optnone", "inalloca", "nonnull",
	40: "jumptable", "dereferenceable", "dereferenceable_or_null", "convergent", "safestack", "argmemonly", "swiftself", "swifterror", "norecurse", "inaccessiblememonly",
	50: "inaccessiblemem_or_argmemonly", "allocsize", "writeonly", "speculatable", "strictfp", "sanitize_hwaddress", "nocf_check", "optforfuzzing", "shadowcallstack", "speculative_load_hardening",
	60: "immarg", "willreturn", "nofree", "nosync", "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid", "noundef", "byref",
	70: "mustprogress", "nocallback", "hot", "noprofile", "vscale_range", "swiftasync", "nosanitize_coverage", "elementtype", "disable_sanitizer_instrumentation", "nosanitize_bounds",
	80: "allocalign", "allocptr", "allockind", "presplitcoroutine", "fn_ret_thunk_extern", "skipprofile", "memory", "nofpclass", "optdebug", "writable",
	90: "coro_only_destroy_when_complete", "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes", "hybrid_patchable", "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",
	100: "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token", "nocreateundeforpoison",
}

// attrGroup is the attributes of one place: the result (0), a parameter (from 1) or the function.
type attrGroup struct {
	place uint32
	set   ir.AttrSet
}

func (r *reader) attrGroups(s *stream) {
	for s.scan() {
		id, group := s.next(), attrGroup{place: uint32(s.next())}
		for s.more() {
			group.set = append(group.set, r.attr(&s.record))
		}
		group.set = slices.Clip(group.set)
		r.groups[id] = group
	}
}

func (r *reader) attrTable(s *stream) {
	budget := 1<<16 + 8*len(s.data) // of parameters, so that a few bits cannot ask for a long list
	for s.scan() {
		attrs := new(ir.Attrs)
		for _, id := range s.ops {
			switch group, ok := r.groups[id]; {
			case !ok:
				damaged("there is no such attribute group")
			case group.place == math.MaxUint32:
				attrs.Fn = group.set
			case group.place == 0:
				attrs.Ret = group.set
			default:
				missing := max(int(group.place)-len(attrs.Params), 0)
				if budget -= missing; budget < 0 {
					damaged("there is no such parameter")
				}
				attrs.Params = append(attrs.Params, make([]ir.AttrSet, missing)...)
				attrs.Params[group.place-1] = group.set
			}
		}
		r.attrLists = append(r.attrLists, attrs)
	}
}

func terminated(rec *record) string {
	start := rec.used
	for rec.next() != 0 {
	}
	return chars(rec.ops[start : rec.used-1])
}

// The forms of an attribute.
const attrFlag, attrNumber, attrKey, attrKeyAndValue, attrType, attrInterval, attrIntervals = 0, 1, 3, 4, 6, 7, 8

// The words for the bits of some attributes' numbers.
var (
	floatClasses = []string{"snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf"}
	allocKinds   = []string{"alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"}
	accesses     = []string{"none", "read", "write", "readwrite"}
)

func (r *reader) attr(rec *record) ir.Attr {
	form := rec.next()
	switch form {
	case attrKey:
		return ir.Attr{Form: ir.StringAttr, Key: terminated(rec)}
	case attrKeyAndValue:
		return ir.Attr{Form: ir.StringAttr, Key: terminated(rec), Text: terminated(rec)}
	}
	code := rec.next()
	if code == 0 || code >= uint64(len(attrKeys)) {
		fail("attribute %d is not known; the file may be from a later LLVM than 22", code)
	}
	a := ir.Attr{Key: attrKeys[code]}
	switch form {
	case attrFlag:
	case attrNumber:
		return numberAttr(a.Key, rec.next())
	case attrType:
		a.Form, a.Type = ir.TypeAttr, r.typ(rec.next())
	case attrInterval:
		width := rec.next()
		a.Form, a.Text = ir.TextAttr, fmt.Sprintf("i%d %s", width, bounds(rec, width))
	case attrIntervals:
		var list []string
		for n, width := rec.next(), rec.next(); n > 0; n-- {
			list = append(list, "("+bounds(rec, width)+")")
		}
		a.Form, a.Text = ir.TextAttr, strings.Join(list, ", ")
	default:
		damaged("an attribute has an unknown form")
	}
	return a
}

func bounds(rec *record, width uint64) string {
	if width <= 64 {
		return fmt.Sprintf("%d, %d", int64(signed(rec.next())), int64(signed(rec.next())))
	}
	wide := func(words []uint64) string {
		text := "u0x0"
		for _, word := range slices.Backward(words[:min(len(words), ir.MaxIntBits/64+1)]) {
			text += fmt.Sprintf("%016X", signed(word))
		}
		return text
	}
	lengths := rec.next()
	return wide(rec.take(lengths&math.MaxUint32)) + ", " + wide(rec.take(lengths>>32))
}

func numberAttr(key string, n uint64) ir.Attr {
	a := ir.Attr{Key: key, Form: ir.TextAttr}
	switch key {
	case "memory":
		a.Text = memoryText(n)
	case "nofpclass":
		a.Text = setBits(n, " ", floatClasses...)
	case "captures":
		if a.Text = capturesText(n >> 4); n>>4 != n&15 {
			a.Text += ", ret: " + capturesText(n&15)
		}
	case "allockind":
		a.Text = strconv.Quote(setBits(n, ",", allocKinds...))
	case "allocsize", "vscale_range":
		if a.Text = fmt.Sprint(n >> 32); uint32(n) != math.MaxUint32 {
			a.Text += fmt.Sprint(",", uint32(n))
		}
	case "uwtable", "dead_on_return":
		a.Form = ir.FlagAttr
	default:
		if a.Form, a.Int = ir.IntAttr, n; key == ir.AttrAlign && (n == 0 || n&(n-1) != 0) {
			damaged("an alignment is not a power of two")
		}
	}
	return a
}

func setBits(n uint64, separator string, names ...string) string {
	var set []string
	for i, name := range names {
		if n>>i&1 != 0 {
			set = append(set, name)
		}
	}
	return strings.Join(set, separator)
}

func capturesText(n uint64) string {
	address := [...]string{"", "address_is_null", "address", "address"}[n&3]
	provenance := [...]string{"", "read_provenance", "provenance", "provenance"}[n>>2&3]
	switch {
	case n&15 == 0:
		return "none"
	case address != "" && provenance != "":
		return address + ", " + provenance
	}
	return address + provenance
}

// memoryText spells two bits for each class of memory. The top byte is a version; errno came with 1.
func memoryText(n uint64) string {
	classes := []string{"argmem", "inaccessiblemem", "errnomem"}
	if n>>56 == 0 {
		classes = classes[:2]
	}
	access := func(class int) string { return accesses[n>>(2*class)&3] }
	other := access(len(classes))
	text := other
	for i, class := range classes {
		if access(i) != other {
			text += ", " + class + ": " + access(i)
		}
	}
	return strings.TrimPrefix(text, "none, ")
}
