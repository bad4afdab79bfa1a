package ir

// Signature returns an intrinsic's signature, in the notation of signature.go.
func Signature(op Op) string { return op.info().sig }
