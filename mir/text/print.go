// Package text reads and writes machine IR as text, at any stage. docs/machine-ir.md has the grammar.
package text

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// PrintFunc returns the text of a function, which need not be valid.
func PrintFunc(f *mir.Func) []byte { return AppendFunc(nil, f) }

// AppendFunc appends what PrintFunc returns.
func AppendFunc(out []byte, f *mir.Func) []byte {
	out = AppendHead(out, f)
	for i := 0; i < len(f.Layout) && f.Own == nil; i++ {
		out = append(AppendLabel(out, f.Layout[i]), '\n')
		for _, in := range f.Layout[i].Insts {
			out = append(AppendInst(append(out, "  "...), f, in), '\n')
		}
	}
	return append(out, "}\n"...)
}

// AppendHead appends the lines that come before a function's first block, or all of its own form.
func AppendHead(out []byte, f *mir.Func) []byte {
	out = appendName(append(out, "func "...), f.Name)
	out = fmt.Appendf(out, " {\n  properties %s\n", f.Props)
	if f.Own != nil {
		return append(out, f.Own.String()...)
	}
	return appendScopes(appendABI(out, &f.ABI), &f.Source)
}

// AppendLabel appends the line that opens a block, without its end.
func AppendLabel(out []byte, b *mir.Block) []byte {
	out = appendEdges(appendEdges(append(appendBlock(out, b.ID), ':'), " succs=", b.Succs), " wave=", b.WaveSuccs)
	if b.Depth != 0 {
		out = strconv.AppendInt(append(out, " depth="...), int64(b.Depth), 10)
	}
	return out
}

func appendBlock(out []byte, b mir.BlockID) []byte {
	return strconv.AppendInt(append(out, "bb"...), int64(b), 10)
}

// Inst returns the text of one instruction of f.
func Inst(f *mir.Func, in *mir.Inst) string { return string(AppendInst(nil, f, in)) }

func appendEdges(out []byte, key string, succs []mir.BlockID) []byte {
	for _, s := range succs {
		out, key = appendBlock(append(out, key...), s), "|"
	}
	return out
}

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$"

func appendName(out []byte, name string) []byte {
	if out = append(out, '@'); name != "" && strings.TrimLeft(name, nameCharacters) == "" {
		return append(out, name...)
	}
	return strconv.AppendQuote(out, name)
}

// AppendInst appends what Inst returns.
func AppendInst(out []byte, f *mir.Func, in *mir.Inst) []byte {
	defs := min(int(in.NumDefs), len(in.Args))
	if defs > 0 {
		out = append(appendOperands(out, f, in.Args[:defs]), " = "...)
	}
	if known(in.Op) {
		out = append(out, in.Info().Name...)
	} else {
		out = append(out, "invalid"...)
	}
	if len(in.Args) > defs {
		out = appendOperands(append(out, ' '), f, in.Args[defs:])
	}
	separator := " {"
	for i := range fields {
		if field, n := &fields[i], fields[i].get(in); n != 0 {
			out = append(append(append(out, separator...), field.key...), '=')
			out, separator = appendValue(out, n, field.words, field.bits), " "
		}
	}
	if at := f.Source.Place(in.Loc); at.Scope != 0 {
		out, separator = appendPlace(append(append(out, separator...), "at="...), at), " "
	}
	if separator == " " {
		out = append(out, '}')
	}
	return out
}

// appendValue writes a number as a word or a set of words, and in digits where it has no word.
func appendValue(out []byte, n int64, words []string, bits bool) []byte {
	if !bits {
		if n >= 0 && n < int64(len(words)) {
			return append(out, words[n]...)
		}
		return strconv.AppendInt(out, n, 10)
	}
	for i, word := range words {
		if n&(1<<i) != 0 {
			if out, n = append(out, word...), n&^(1<<i); n == 0 {
				return out
			}
			out = append(out, '|')
		}
	}
	return strconv.AppendInt(out, n, 10)
}

func appendOperands(out []byte, f *mir.Func, operands []mir.Operand) []byte {
	for i, o := range operands {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = appendOperand(out, f, o)
		for bit := 0; o.Mods != 0 && bit < len(modNames); bit++ {
			if o.Mods&(1<<bit) != 0 {
				out = append(append(out, '.'), modNames[bit]...)
			}
		}
	}
	return out
}

func appendOperand(out []byte, f *mir.Func, o mir.Operand) []byte {
	switch {
	case o.IsVirtual() && int(o.Reg) < f.NumRegs():
		whole := f.Whole(o.Reg)
		out = strconv.AppendInt(append(out, '%'), int64(whole.Reg-mir.FirstVirtual), 10)
		out = strconv.AppendInt(append(out, ':', bankLetters[o.Kind]), int64(whole.Size), 10)
		if o.Reg == whole.Reg && o.Size == whole.Size {
			return out
		}
		return appendRange(out, int(o.Reg-whole.Reg), int(o.Size))
	case o.IsReg() && !o.IsVirtual():
		return appendPhysical(out, isa.Reg(o.Reg), o.Size)
	case o.Kind == mir.Immediate:
		return appendSize(appendConstant(out, o), o.Size, 1)
	case o.Kind == mir.Label:
		return appendSize(appendBlock(out, o.Block()), o.Size, 0)
	case o.Kind == mir.Symbol && int(o.Reg) < len(f.Symbols):
		out = appendName(append(appendValue(out, int64(o.Reloc), relocNames, false), '('), f.Symbols[o.Reg])
		if o.Imm != 0 {
			out = fmt.Appendf(out, "%+d", int64(o.Imm))
		}
		return appendSize(append(out, ')'), o.Size, 1)
	case o.Kind == mir.None:
		return appendSize(append(out, '_'), o.Size, 0)
	}
	return append(out, "invalid"...)
}

func appendConstant(out []byte, o mir.Operand) []byte {
	const smallest, largest = -256, 4096
	signed := int64(o.Imm)
	if o.Size == 1 && o.Imm>>32 == 0 {
		signed = int64(int32(o.Imm))
	} else if o.Size == 1 {
		signed = largest + 1
	}
	if signed >= smallest && signed <= largest {
		return strconv.AppendInt(out, signed, 10)
	}
	return strconv.AppendUint(append(out, "0x"...), o.Imm, 16)
}

func appendSize(out []byte, size, usual uint8) []byte {
	if size == usual {
		return out
	}
	return strconv.AppendInt(append(out, ':'), int64(size), 10)
}

func appendRange(out []byte, first, size int) []byte {
	if out = strconv.AppendInt(append(out, '['), int64(first), 10); size != 1 {
		out = strconv.AppendInt(append(out, ':'), int64(first+size-1), 10)
	}
	return append(out, ']')
}

func appendPhysical(out []byte, r isa.Reg, size uint8) []byte {
	if r >= isa.VCC && r < isa.V0 {
		for _, want := range [...]uint8{size, 1} {
			for _, special := range specialRegisters {
				if special.reg == r && special.size == want {
					return appendSize(append(out, special.name...), size, want)
				}
			}
		}
	}
	for _, file := range registerFiles {
		if r < file.first || r >= file.end {
			continue
		}
		if out = append(out, file.prefix...); size == 1 {
			return strconv.AppendInt(out, int64(r-file.first), 10)
		}
		return appendRange(out, int(r-file.first), int(size))
	}
	return out
}
