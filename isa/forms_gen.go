package isa

var forms [NumOps][]form

func profileOf(string, bool) uint { return 0 }
