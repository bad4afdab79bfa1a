package combine

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// trace follows a lane back through insertions and shuffles. It ends at the scalar, with lane -1, or at a lane of a
// vector.
func (c *combiner) trace(vector ir.Value, lane int) (ir.Value, int) {
	for range longestChain {
		switch c.Op(vector) {
		case ir.InsertElement:
			written, constant := c.IntValue(c.Arg(vector, 2))
			if !constant {
				return vector, lane
			}
			if written == uint64(lane) {
				return c.Arg(vector, 1), -1
			}
			vector = c.Arg(vector, 0)
		case ir.ShuffleVector:
			from, n := c.ShuffleLane(vector, lane), c.Type(c.Arg(vector, 0)).Lanes()
			if from < 0 {
				return c.Poison(c.Type(vector).Elem()), -1
			}
			vector, lane = c.Arg(vector, from/n), from%n
		default:
			if member := c.ConstMember(vector, lane); member != 0 {
				return member, -1
			}
			return vector, lane
		}
	}
	return vector, lane
}

func (c *combiner) constLane(vector, index ir.Value) (int, bool) {
	lane, constant := c.IntValue(index)
	return int(lane), constant && lane < uint64(c.Type(vector).Lanes())
}

func (c *combiner) laneOf(vector, index ir.Value) ir.Value {
	if lane, ok := c.constLane(vector, index); ok {
		if scalar, lane := c.trace(vector, lane); lane < 0 {
			return scalar
		}
	}
	return 0
}

// constantOf returns the vector of the lanes that at gives, if all are constants.
func (c *combiner) constantOf(v ir.Value) ir.Value {
	lanes := make([]ir.Value, c.Type(v).Lanes())
	for i := range lanes {
		scalar, lane := c.trace(v, i)
		if lanes[i] = scalar; lane >= 0 || !c.IsConst(scalar) {
			return 0
		}
	}
	return c.ConstAggregate(c.Type(v), lanes...)
}

// longestRefolded bounds the constant vectors that an insertion makes anew, since a chain of them costs its length
// squared.
const longestRefolded = 256

func (c *combiner) simplifyInsert(v ir.Value) ir.Value {
	vector, x, index := c.Arg(v, 0), c.Arg(v, 1), c.Arg(v, 2)
	switch {
	case c.Op(x) == ir.Poison, c.Op(x) == ir.ExtractElement && c.Arg(x, 0) == vector && c.Arg(x, 1) == index:
		return vector
	case c.IsConst(vector) && c.IsConst(x) && c.Type(v).Lanes() <= longestRefolded:
		return c.constantOf(v)
	}
	return 0
}

func (c *combiner) simplifyShuffle(v ir.Value) ir.Value {
	if folded := c.constantOf(v); folded != 0 {
		return folded
	}
	var source ir.Value
	for i := range c.Type(v).Lanes() {
		from, lane := c.trace(v, i)
		if c.Op(from) == ir.Poison {
			continue
		}
		if lane != i || c.Type(from) != c.Type(v) || source != 0 && from != source {
			return 0
		}
		source = from
	}
	if source == v {
		return 0
	}
	return source
}

func (c *combiner) extract(vector ir.Value, lane int) ir.Value {
	return c.emit(ir.ExtractElement, c.Type(vector).Elem(), vector, c.ConstInt(ir.I32, uint64(lane)))
}

func (c *combiner) vector(v ir.Value) ir.Value {
	vector := c.Arg(v, 0)
	if c.Op(v) == ir.ShuffleVector {
		return c.mergeShuffles(v)
	}
	if c.Op(v) == ir.InsertElement { // the last of a chain that only moves lanes
		if lane, ok := c.constLane(vector, c.Arg(v, 2)); ok && lane == c.Type(v).Lanes()-1 && lane > 0 {
			return c.mergeShuffles(v)
		}
		return 0
	}
	lane, ok := c.constLane(vector, c.Arg(v, 1))
	if !ok {
		return 0
	}
	if from, at := c.trace(vector, lane); from != vector || c.Type(c.Arg(v, 1)) != ir.I32 {
		return c.extract(from, at)
	}
	return 0
}

// mergeShuffles makes one shuffle of several, or of insertions of extracted lanes, that draw on at most two vectors.
func (c *combiner) mergeShuffles(v ir.Value) ir.Value {
	var sources []ir.Value
	mask := make([]int, c.Type(v).Lanes())
	for i := range mask {
		from, lane := c.trace(v, i)
		if lane < 0 && c.Op(from) == ir.ExtractElement {
			if at, ok := c.constLane(c.Arg(from, 0), c.Arg(from, 1)); ok {
				from, lane = c.Arg(from, 0), at
			}
		}
		if mask[i] = -1; c.Op(from) == ir.Poison {
			continue
		}
		if !slices.Contains(sources, from) {
			sources = append(sources, from)
		}
		if lane < 0 || len(sources) > 2 || c.Type(from) != c.Type(sources[0]) {
			return 0
		}
		mask[i] = lane + slices.Index(sources, from)*c.Type(from).Lanes()
	}
	if !slices.ContainsFunc(sources, func(s ir.Value) bool { return !slices.Contains(c.Args(v), s) }) {
		return 0
	}
	sources = append(sources, c.Poison(c.Type(sources[0])))
	return c.settle((&ir.Builder{Func: c.Func}).Shuffle(sources[0], sources[1], mask...))
}
