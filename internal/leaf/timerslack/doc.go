// Package timerslack lets a process's timers be late by a millisecond. Otherwise the Go runtime's monitor wakes every
// 70 microseconds at the start of each burst of work, which costs a tenth of a small compile or more.
// The monitor's thread exists before any Go code runs, so it can only inherit the setting.
package timerslack
