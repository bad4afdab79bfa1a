package driver

import "github.com/wavepipe/wavepipe/plugins/host"

// Peek returns the triple and the chip that a module names. Either may be empty, and both are if it cannot be read.
func Peek(data []byte) (triple, cpu string) {
	m, err := readModule(new(host.File), data)
	if err != nil {
		return "", ""
	}
	return m.Triple, moduleCPU(m)
}
