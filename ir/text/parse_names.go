package text

import "github.com/wavepipe/wavepipe/internal/leaf/table"

// namedLocals is the table of a body's names.
type namedLocals struct {
	numbers table.Names
	entries []namedLocal
	// expected is about how many a body has, if it names most of its values.
	expected int
}

type namedLocal struct {
	name string
	local
}

func (t *namedLocals) reset(expected int) {
	t.numbers.Reset()
	t.entries, t.expected = t.entries[:0], expected
}

// find returns a name's entry, which may be new. It is valid until the next call.
func (t *namedLocals) find(name string) *local {
	const many = 128
	if len(t.entries) == many && t.expected > 2*many {
		t.numbers.Reserve(t.expected)
		t.entries, t.expected = table.Spare(t.entries, t.expected), 0
	}
	number, isNew := t.numbers.Number(name, func(number int32) string { return t.entries[number-1].name })
	if isNew {
		t.entries = table.Append(t.entries, namedLocal{name: name})
	}
	return &t.entries[number-1].local
}
