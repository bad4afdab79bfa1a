package isa

import "errors"

type decodeTable struct{}

var errPending = errors.New("isa: not written yet")

func (t *Target) pairCode(op Op, enc Encoding) (uint32, bool)                 { return 0, false }
func (t *Target) CanLeadPair(op Op, enc Encoding) bool                        { return false }
func (t *Target) Size(in *Inst) int                                           { return 0 }
func (t *Target) LiteralOffset(in *Inst) int                                  { return 0 }
func (t *Target) Check(in *Inst) error                                        { return errPending }
func (t *Target) CheckPair(x, y *Inst) error                                  { return errPending }
func (t *Target) Encode(dst []byte, in *Inst) ([]byte, error)                 { return dst, errPending }
func (t *Target) EncodePair(dst []byte, x, y *Inst) ([]byte, error)           { return dst, errPending }
func (t *Target) Decode(code []byte, in *Inst) (int, error)                   { return 0, errPending }
func (t *Target) DecodePair(code []byte, x, y *Inst) (int, error)             { return 0, errPending }
func (t *Target) AppendText(dst []byte, in *Inst, symbol string) []byte       { return dst }
func (t *Target) AppendPairText(dst []byte, x, y *Inst, symbol string) []byte { return dst }
