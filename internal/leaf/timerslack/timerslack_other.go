//go:build !linux

package timerslack

// While runs start.
func While(start func(loosened bool) error) error { return start(false) }

// Restart does nothing here.
func Restart() {}
