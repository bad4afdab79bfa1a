package ir

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/wavepipe/wavepipe/ir/internal/spec"
)

// Description is the columns of an operation's row that few passes need, in the notation of ops.txt.
type Description struct {
	Name, Signature, Instructions string
	// Needs is a feature that the chip must have, and RMW what an atomic does, as atomicrmw spells it.
	Needs, RMW string

	parsed atomic.Pointer[signature] // on first use, so that no program pays for all rows
}

func (d *Description) signature() *signature {
	sig := d.parsed.Load()
	if sig == nil {
		sig = new(parseSignature(d.Signature))
		d.parsed.Store(sig)
	}
	return sig
}

// Role returns what argument i is to the instruction, or "" for a plain source.
func (d *Description) Role(i int) string {
	if args := d.signature().args; i < len(args) {
		return args[i].role
	}
	return ""
}

// Arg returns the index of the first argument with a role, or -1.
func (d *Description) Arg(role string) int {
	return slices.IndexFunc(d.signature().args, func(t term) bool { return t.role == role })
}

// HasResultType reports whether argument i is overloaded with the result, and so has its type.
func (d *Description) HasResultType(i int) bool {
	sig := d.signature()
	return sig.results[0].opensSlot() && sig.args[i].class == '=' && sig.args[i].slot == 0
}

// Intrinsic is one that a subtarget adds. The readers do not know it, so it stays a call until it is legalized.
type Intrinsic struct {
	Description
	Effects Effects
}

// ParseIntrinsics reads rows in the notation of ops.txt. Their only words are effects and "needs".
func ParseIntrinsics(text string) ([]*Intrinsic, error) {
	rows, err := spec.Parse(text)
	list := make([]*Intrinsic, len(rows))
	for i, row := range rows {
		list[i] = &Intrinsic{Description: Description{
			Name: row.Name, Signature: row.Signature, Instructions: row.Instructions, Needs: row.Settings["needs"],
		}}
		for _, word := range row.Words {
			bit := slices.Index(spec.Effects(), word)
			if bit < 0 {
				return nil, fmt.Errorf("the intrinsic %s has the unknown effect %q", row.Name, word)
			}
			list[i].Effects |= 1 << bit
		}
		switch {
		case !strings.HasPrefix(row.Name, "llvm.") || LookupIntrinsic(row.Name) != Invalid:
			return nil, fmt.Errorf("the intrinsic %s needs a new name that begins with llvm", row.Name)
		case list[i].signature().fault != "":
			return nil, fmt.Errorf("the signature of %s has %s", row.Name, list[i].signature().fault)
		}
	}
	return list, err
}

// Names reports whether a call of the named function is this intrinsic.
func (d *Description) Names(function string) bool {
	return function == d.Name || d.signature().overloaded && strings.HasPrefix(function, d.Name+".")
}
