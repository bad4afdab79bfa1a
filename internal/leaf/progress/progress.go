// Package progress shows how far a long run has come: as a bar on a terminal, and otherwise as a line now and then.
package progress

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Meter is safe for concurrent use.
type Meter struct {
	log   *os.File
	what  string
	most  int
	began time.Time

	mutex sync.Mutex
	bar   *progressbar.ProgressBar
	done  int
	shown time.Time
	ended bool
}

// New returns a meter for a run of at most so many steps, which what names in the plural.
func New(log *os.File, what string, most int) *Meter {
	m := &Meter{log: log, what: what, most: most, began: time.Now(), shown: time.Now()}
	if term.IsTerminal(int(log.Fd())) {
		m.bar = progressbar.NewOptions(most, progressbar.OptionSetWriter(log), progressbar.OptionSetDescription(what),
			progressbar.OptionShowCount(), progressbar.OptionThrottle(time.Second/10),
			progressbar.OptionClearOnFinish())
	}
	return m
}

// Add counts steps.
func (m *Meter) Add(steps int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.done += steps; m.bar != nil {
		_ = m.bar.Set(min(m.done, m.most-1)) // a bar that cannot be drawn is no reason to stop
	} else if time.Since(m.shown) > 10*time.Second {
		m.shown = time.Now()
		fmt.Fprintf(m.log, "Tried %d of at most %d %s\n", m.done, max(m.done, m.most), m.what)
	}
}

// Done returns the steps so far.
func (m *Meter) Done() int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.done
}

// Note prints a line, clear of the bar.
func (m *Meter) Note(format string, args ...any) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.bar != nil {
		_ = m.bar.Clear()
	}
	fmt.Fprintf(m.log, format+"\n", args...)
}

// End prints the count, once.
func (m *Meter) End() {
	if !m.ended && m.done > 0 {
		m.Note("Tried %d %s in %v.", m.done, m.what, time.Since(m.began).Round(time.Millisecond))
	}
	m.ended = true
}
