// Package ir is wavepipe's intermediate representation: LLVM IR in flat tables.
//
// A [Func] keeps its parameters, constants and instructions in one slice of
// [Inst], indexed by [Value]. Blocks are lists of values. There are no use
// lists; a pass counts uses or rewrites them in one sweep. Intrinsics are
// ordinary ops, and scalar and vector types describe themselves, so a pass
// can transform a function without touching its [Module].
//
// Different functions of a module may be changed side by side. While they
// are, the module may only be read, except that types and metadata nodes may
// be added.
//
// The zero Value, Block and MD mean "none".
package ir

// Limits on what a module may hold. Readers refuse anything beyond them.
const (
	MaxIntBits   = 1<<14 - 1 // width of an integer type
	MaxLanes     = 1<<14 - 1 // length of a vector type
	MaxAddrSpace = 1<<14 - 1 // number of an address space
	MaxNesting   = 256       // depth of a type, a constant or a metadata node
	MaxTypeSize  = 1 << 48   // bytes in an aggregate type
	MaxDataSize  = 1 << 30   // bytes in a flattened initializer
)
