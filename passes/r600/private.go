package r600

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/isa/r600"
)

// frame is the private memory, which lives in registers that the address register indexes.
// Dword i is in register frameBase + i/len(channels), so as few channels are used as will do.
type frame struct {
	channels []uint8
	rows     int
}

const (
	frameBase     = 2 // after the ids
	maxFrameRows  = 112
	maxFrameBytes = 16 * maxFrameRows
)

func (f *frame) reserve(bytes int) bool {
	for _, f.channels = range [][]uint8{{chanY}, {chanY, chanZ}, {chanX, chanY, chanZ, chanW}} {
		if f.rows = (bytes-1)/(4*len(f.channels)) + 1; f.rows <= maxFrameRows {
			return true
		}
	}
	return false
}

// cell returns an instruction for a move to or from one channel of a row, and that cell.
func (b *builder) cell(row operand, channel uint8) (*inst, operand) {
	in := move(operand{}, operand{})
	if n, fixed := row.Constant(); fixed {
		return in, operand{Sel: frameBase + r600.Sel(min(n, uint32(max(b.frame.rows, 1)-1))), Chan: channel}
	}
	in.kind, in.Src[1] = indexedMove, row
	return in, operand{Sel: frameBase, Chan: channel, Relative: true}
}

func (b *builder) readCell(row operand, channel uint8) operand {
	in, cell := b.cell(row, channel)
	in.Dst, in.Src[0], in.reads = b.newScalar(), cell, privateSpace
	return b.add(in).Dst
}

// locate returns the row of an address, and the index of its channel among the frame's.
func (b *builder) locate(address operand) (row, column operand) {
	if b.frame.rows == 0 {
		b.frame.reserve(4) // the pointer is to nothing, and the access is never reached
	}
	columns := uint32(len(b.frame.channels))
	return b.with(r600.LShr, address, uint32(bits.TrailingZeros32(4*columns))), b.with(r600.And, b.with(r600.LShr, address, 2), columns-1)
}

// isColumn returns a value that is zero unless column is i.
func (b *builder) isColumn(column operand, i int) operand {
	if n, fixed := column.Constant(); fixed && int(n) == i {
		return constant(1)
	} else if fixed {
		return constant(0)
	}
	return b.with(r600.SetEInt, column, uint32(i))
}

func (b *builder) loadPrivate(address operand, size int) operand {
	row, column := b.locate(address)
	word := b.readCell(row, b.frame.channels[0])
	for i, channel := range b.frame.channels[1:] {
		word = b.choose(b.isColumn(column, i+1), b.readCell(row, channel), word)
	}
	if size < 4 {
		return b.with(r600.And, b.op(r600.LShr, word, b.byteShift(address)), sizeMask(size))
	}
	return word
}

func (b *builder) storePrivate(address, value operand, size int) {
	row, column := b.locate(address)
	if size < 4 {
		shift := b.byteShift(address)
		value = b.op(r600.BFI, b.op(r600.LShl, constant(sizeMask(size)), shift), b.op(r600.LShl, value, shift), b.loadPrivate(address, 4))
	}
	for i, channel := range b.frame.channels {
		if chosen := b.isColumn(column, i); !is(chosen, 0) {
			word := b.plain(b.choose(chosen, value, b.readCell(row, channel)))
			in, cell := b.cell(row, channel)
			in.Dst, in.Src[0], in.writes = cell, word, privateSpace
			b.add(in)
		}
	}
}
