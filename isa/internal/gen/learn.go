package main
import "strings"
type form struct{}
func (r *row) takesNeg(i int) bool { return r.is("VALU") && i>=r.defs && strings.Contains(r.operands[i].typ,"F") }
func (r *row) learnedTraits() []string { return nil }
