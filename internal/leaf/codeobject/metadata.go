package codeobject

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/wavepipe/wavepipe/internal/leaf/packed"
)

// Metadata is what an HSA runtime knows about a code object's kernels.
// The fields of these structs are in the order of their keys, as assemblers write them.
type Metadata struct {
	Kernels []Kernel `msgpack:"amdhsa.kernels"`
	Printf  []string `msgpack:"amdhsa.printf,omitempty"`
	Target  string   `msgpack:"amdhsa.target"`
	Version [2]int   `msgpack:"amdhsa.version"`
}

// Kernel describes one kernel.
type Kernel struct {
	AGPRs                 *uint32  `msgpack:".agpr_count,omitempty"` // only on chips that have them
	Args                  []Arg    `msgpack:".args,omitempty"`
	ClusterDims           []uint32 `msgpack:".cluster_dims,omitempty"`
	EnqueueSymbol         string   `msgpack:".device_enqueue_symbol,omitempty"`
	GroupSegmentSize      uint32   `msgpack:".group_segment_fixed_size"`
	KernargAlign          uint32   `msgpack:".kernarg_segment_align"`
	KernargSize           uint32   `msgpack:".kernarg_segment_size"`
	Kind                  string   `msgpack:".kind,omitempty"` // "init" or "fini"
	Language              string   `msgpack:".language,omitempty"`
	LanguageVersion       []uint32 `msgpack:".language_version,omitempty"`
	MaxFlatWorkgroupSize  uint32   `msgpack:".max_flat_workgroup_size"`
	MaxWorkgroupsX        uint32   `msgpack:".max_num_workgroups_x,omitempty"`
	MaxWorkgroupsY        uint32   `msgpack:".max_num_workgroups_y,omitempty"`
	MaxWorkgroupsZ        uint32   `msgpack:".max_num_workgroups_z,omitempty"`
	Name                  string   `msgpack:".name"`
	PrivateSegmentSize    uint32   `msgpack:".private_segment_fixed_size"`
	RequiredWorkgroupSize []uint32 `msgpack:".reqd_workgroup_size,omitempty"`
	SGPRs                 uint32   `msgpack:".sgpr_count"`
	SGPRSpills            uint32   `msgpack:".sgpr_spill_count"`
	Symbol                string   `msgpack:".symbol"` // the descriptor's
	UniformWorkgroupSize  uint32   `msgpack:".uniform_work_group_size,omitempty"`
	DynamicStack          bool     `msgpack:".uses_dynamic_stack"`
	VecTypeHint           string   `msgpack:".vec_type_hint,omitempty"`
	VGPRs                 uint32   `msgpack:".vgpr_count"`
	VGPRSpills            uint32   `msgpack:".vgpr_spill_count"`
	WavefrontSize         uint32   `msgpack:".wavefront_size"`
	WGPMode               *uint32  `msgpack:".workgroup_processor_mode,omitempty"` // only on chips that have it
	WorkgroupSizeHint     []uint32 `msgpack:".workgroup_size_hint,omitempty"`
}

// Arg describes one explicit or hidden kernel argument.
type Arg struct {
	Access       string  `msgpack:".access,omitempty"`
	ActualAccess string  `msgpack:".actual_access,omitempty"` // "read_only", "write_only" or "read_write"
	AddressSpace string  `msgpack:".address_space,omitempty"` // "global", "constant", "local", "generic" ...
	IsConst      bool    `msgpack:".is_const,omitempty"`
	IsPipe       bool    `msgpack:".is_pipe,omitempty"`
	IsRestrict   bool    `msgpack:".is_restrict,omitempty"`
	IsVolatile   bool    `msgpack:".is_volatile,omitempty"`
	Name         string  `msgpack:".name,omitempty"`
	Offset       uint32  `msgpack:".offset"`
	PointeeAlign uint32  `msgpack:".pointee_align,omitempty"`
	Size         uint32  `msgpack:".size"`
	TypeName     string  `msgpack:".type_name,omitempty"`
	Kind         ArgKind `msgpack:".value_kind"`
}

// argKeys has the tag of each field of an Arg.
var argKeys = sync.OnceValue(func() (keys []argKey) {
	for field := range reflect.TypeFor[Arg]().Fields() {
		name, optional := strings.CutSuffix(field.Tag.Get("msgpack"), ",omitempty")
		keys = append(keys, argKey{name, optional})
	}
	return keys
})

type argKey struct {
	name     string
	optional bool
}

// EncodeMsgpack writes what the library would. Its own test for empty fields is a tenth of a small compile.
func (a *Arg) EncodeMsgpack(e *msgpack.Encoder) error {
	if *a == (Arg{Offset: a.Offset, Size: a.Size, Kind: a.Kind}) { // as all hidden ones are
		return cmp.Or(e.EncodeMapLen(3), e.EncodeString(".offset"), e.EncodeUint(uint64(a.Offset)),
			e.EncodeString(".size"), e.EncodeUint(uint64(a.Size)), e.EncodeString(".value_kind"), e.EncodeString(string(a.Kind)))
	}
	fields, keys, present := reflect.ValueOf(a).Elem(), argKeys(), make([]int, 0, 16)
	for i, key := range keys {
		if !key.optional || !fields.Field(i).IsZero() {
			present = append(present, i)
		}
	}
	err := e.EncodeMapLen(len(present))
	for _, i := range present {
		err = cmp.Or(err, e.EncodeString(keys[i].name), e.EncodeValue(fields.Field(i)))
	}
	return err
}

// ArgKind says what a kernel argument holds.
type ArgKind string

// The kinds of explicit argument.
const (
	ByValue              ArgKind = "by_value"
	GlobalBuffer         ArgKind = "global_buffer"
	DynamicSharedPointer ArgKind = "dynamic_shared_pointer"
	ImageObject          ArgKind = "image"
	Sampler              ArgKind = "sampler"
	Pipe                 ArgKind = "pipe"
	Queue                ArgKind = "queue"
)

// The kinds of hidden argument that a kernel may or may not ask for.
const (
	HiddenPrintfBuffer     ArgKind = "hidden_printf_buffer"
	HiddenHostcallBuffer   ArgKind = "hidden_hostcall_buffer"
	HiddenMultigridSync    ArgKind = "hidden_multigrid_sync_arg"
	HiddenHeap             ArgKind = "hidden_heap_v1"
	HiddenDefaultQueue     ArgKind = "hidden_default_queue"
	HiddenCompletionAction ArgKind = "hidden_completion_action"
	HiddenDynamicLDSSize   ArgKind = "hidden_dynamic_lds_size"
	HiddenPrivateBase      ArgKind = "hidden_private_base"
	HiddenSharedBase       ArgKind = "hidden_shared_base"
	HiddenQueuePtr         ArgKind = "hidden_queue_ptr"
)

// Hidden reports whether the runtime fills the argument in.
func (k ArgKind) Hidden() bool { return len(k) > 7 && k[:7] == "hidden_" }

// The hidden arguments of code object versions 5 and 6. They follow the explicit ones at a multiple of
// HiddenAlign; these offsets count from there. Those of x, y and z follow one another.
const (
	HiddenAlign = 8
	HiddenSize  = 256

	OffsetBlockCount     = 0  // 4 bytes each
	OffsetGroupSize      = 12 // 2 bytes each
	OffsetRemainder      = 18 // 2 bytes each
	OffsetGlobalOffset   = 40 // 8 bytes each
	OffsetGridDims       = 64
	OffsetDynamicLDSSize = 120
	OffsetPrivateBase    = 192
	OffsetSharedBase     = 196
	OffsetQueuePtr       = 200
)

// MostHidden bounds the number of a kernel's hidden arguments.
const MostHidden = uint64(len(hiddenArgs))

const alwaysHidden = 13 // the rows of hiddenArgs that every kernel with hidden arguments lists

var hiddenArgs = [...]struct {
	kind         ArgKind
	offset, size uint32
}{
	{"hidden_block_count_x", OffsetBlockCount, 4},
	{"hidden_block_count_y", OffsetBlockCount + 4, 4},
	{"hidden_block_count_z", OffsetBlockCount + 8, 4},
	{"hidden_group_size_x", OffsetGroupSize, 2},
	{"hidden_group_size_y", OffsetGroupSize + 2, 2},
	{"hidden_group_size_z", OffsetGroupSize + 4, 2},
	{"hidden_remainder_x", OffsetRemainder, 2},
	{"hidden_remainder_y", OffsetRemainder + 2, 2},
	{"hidden_remainder_z", OffsetRemainder + 4, 2},
	{"hidden_global_offset_x", OffsetGlobalOffset, 8},
	{"hidden_global_offset_y", OffsetGlobalOffset + 8, 8},
	{"hidden_global_offset_z", OffsetGlobalOffset + 16, 8},
	{"hidden_grid_dims", OffsetGridDims, 2},
	{HiddenPrintfBuffer, 72, 8},
	{HiddenHostcallBuffer, 80, 8},
	{HiddenMultigridSync, 88, 8},
	{HiddenHeap, 96, 8},
	{HiddenDefaultQueue, 104, 8},
	{HiddenCompletionAction, 112, 8},
	{HiddenDynamicLDSSize, OffsetDynamicLDSSize, 4},
	{HiddenPrivateBase, OffsetPrivateBase, 4},
	{HiddenSharedBase, OffsetSharedBase, 4},
	{HiddenQueuePtr, OffsetQueuePtr, 8},
}

// AppendHiddenArgs appends the hidden arguments that start at base: the sizes, offsets and dimensions of the
// grid, and those of the optional kinds that are named.
func AppendHiddenArgs(args []Arg, base uint32, optional ...ArgKind) []Arg {
	for i, h := range &hiddenArgs {
		if i < alwaysHidden || slices.Contains(optional, h.kind) {
			args = append(args, Arg{Kind: h.kind, Offset: base + h.offset, Size: h.size})
		}
	}
	return args
}

// HiddenSizeV4 is the size of version 4's hidden arguments.
const HiddenSizeV4 = 56

// AppendHiddenArgsV4 is AppendHiddenArgs for version 4, where each has a place of eight bytes whether it is named or not.
func AppendHiddenArgsV4(args []Arg, base uint32, optional ...ArgKind) []Arg {
	places := [...][]ArgKind{
		{"hidden_global_offset_x"}, {"hidden_global_offset_y"}, {"hidden_global_offset_z"},
		{HiddenPrintfBuffer, HiddenHostcallBuffer}, {HiddenDefaultQueue}, {HiddenCompletionAction}, {HiddenMultigridSync},
	}
	for i, kinds := range places {
		arg := Arg{Kind: "hidden_none", Offset: base + 8*uint32(i), Size: 8}
		if n := slices.IndexFunc(kinds, func(k ArgKind) bool { return i < 3 || slices.Contains(optional, k) }); n >= 0 {
			arg.Kind = kinds[n]
		}
		args = append(args, arg)
	}
	return args
}

// NewMetadata returns the metadata of a code object with these kernels.
func NewMetadata(t Target, kernels []Kernel) *Metadata {
	if kernels == nil {
		kernels = []Kernel{} // an empty list, not nil, is what runtimes expect
	}
	return &Metadata{Kernels: kernels, Target: t.ID(), Version: [2]int{1, min(t.version()-3, 2)}}
}

// Note returns the metadata as an ELF note.
func (m *Metadata) Note() Note { return metadataNote(pack(m, len(m.Kernels))) }

// AppendDirectives appends the .amdgpu_metadata block.
func (m *Metadata) AppendDirectives(b []byte) []byte {
	b = appendYAML(append(b, "\t.amdgpu_metadata\n"...), pack(m, len(m.Kernels)))
	return append(b, "\t.end_amdgpu_metadata\n"...)
}

// DecodeMetadata decodes the contents of a metadata note.
func DecodeMetadata(data []byte) (*Metadata, error) {
	m := new(Metadata)
	err := packed.Check(data)
	if err == nil {
		err = msgpack.Unmarshal(data, m)
	}
	if err != nil {
		return nil, fmt.Errorf("bad metadata note: %w", err)
	}
	return m, nil
}

func metadataNote(data []byte) Note { return Note{Name: "AMDGPU", Type: NoteMetadata, Data: data} }

func pack[T Metadata | palDocument](document *T, kernels int) []byte {
	const usualSize = 2048 // of one kernel
	b := bytes.NewBuffer(make([]byte, 0, usualSize*max(kernels, 1)))
	encoder := msgpack.NewEncoder(b)
	encoder.UseCompactInts(true)
	_ = encoder.Encode(document) // these types always encode, and a buffer takes every write
	return b.Bytes()
}
