package mirwire

import (
	"bytes"
	"testing"

	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/text"
)

const sample = `func @f {
  abi role=kernel frame.saved=s30,s31 callees=@"\xff"
bb1: succs=bb0 wave=bb0|bb1 depth=2
  %3:s2 = address got_lo(@g-4)
  %5:v4[1] = v_fma_f32 v0.neg, -1, %3:s2[1] {enc=e64 attrs=clamp omod=div2 flags=glued}
  ds_store_2addr_b32 v0, v1, v2 {offset=-4 offset1=8 ctrl=7 cache=3 sel=1 space=local ordering=release scope=agent access=volatile log_align=2 object=5}
  s_cbranch_execz bb0
bb0:
  return
}`

func encodeSample(t testing.TB) (table *Table, data, printed []byte) {
	var f mir.Func
	if err := text.ParseFunc("f.mir", []byte(sample), &f); err != nil {
		t.Fatal(err)
	}
	sender := new(Table)
	data, err := sender.Append(nil, &f)
	if err == nil {
		table, err = NewTable(sender.Operations)
	}
	if err != nil {
		t.Fatal(err)
	}
	return table, data, text.PrintFunc(&f)
}

func TestRoundTrip(t *testing.T) {
	table, data, want := encodeSample(t)
	f := mir.Func{Name: "f"}
	if err := table.Decode(data, &f); err != nil || !bytes.Equal(text.PrintFunc(&f), want) {
		t.Errorf("%v\n%s", err, text.PrintFunc(&f))
	}
	for n := range data {
		if table.Decode(data[:n], new(mir.Func)) == nil {
			t.Errorf("the first %d of %d bytes are accepted", n, len(data))
		}
	}
}
