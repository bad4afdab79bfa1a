package isa

func (t *Target) AppendText(dst []byte, in *Inst, symbol string) []byte {
	return append(dst, t.Mnemonic(in.Op)...)
}
func (t *Target) AppendPairText(dst []byte, x, y *Inst, symbol string) []byte { return dst }
