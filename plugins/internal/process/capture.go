package process

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
)

const maxCaptured = 1 << 20

// capture collects what a child writes to a pipe. To learn that it has seen all that was written
// so far, the host writes a marker into the same pipe and waits for it to come out.
type capture struct {
	reader, writer *os.File
	marker         []byte
	marked         chan struct{}

	greeted  chan struct{} // closed when greeting is set; nil if the first line is nothing special
	greeting string
	unread   io.Reader

	flushing sync.Mutex
	closed   bool

	mutex sync.Mutex
	text  []byte
}

func newCapture(greets bool) (c *capture, err error) {
	c = &capture{marker: []byte(rand.Text() + "\n"), marked: make(chan struct{})}
	if c.reader, c.writer, err = os.Pipe(); err != nil {
		return nil, err
	}
	if greets {
		c.greeted = make(chan struct{})
	}
	go c.collect(greets)
	return c, nil
}

func (c *capture) collect(greets bool) {
	defer close(c.marked)
	var line []byte
	for lines := bufio.NewReader(c.reader); ; {
		part, err := lines.ReadSlice('\n')
		full := errors.Is(err, bufio.ErrBufferFull)
		line = append(line, part...)
		text, marked := bytes.CutSuffix(line, c.marker)
		if line = nil; full { // the end may be the beginning of a marker
			split := len(text) - len(c.marker)
			text, line = text[:split], bytes.Clone(text[split:])
		}
		c.mutex.Lock()
		if greets {
			c.greeting, greets = strings.TrimSpace(string(text)), false
			close(c.greeted)
		} else if len(c.text) < maxCaptured {
			if c.text = append(c.text, text...); len(c.text) >= maxCaptured {
				c.text = append(c.text, "\nnote: what the plugin printed beyond the limit of 1 MiB is left out\n"...)
			}
		}
		c.mutex.Unlock()
		if marked {
			c.marked <- struct{}{}
		}
		if err != nil && !full {
			return
		}
	}
}

func (c *capture) firstLine() string {
	<-c.greeted
	return c.greeting
}

// Read gives go-plugin the greeting and nothing more.
func (c *capture) Read(buffer []byte) (int, error) {
	if c.unread == nil {
		c.unread = strings.NewReader(c.firstLine() + "\n")
	}
	return c.unread.Read(buffer)
}

func (c *capture) flush(last bool) {
	c.flushing.Lock()
	defer c.flushing.Unlock()
	if c.closed {
		return
	}
	if _, err := c.writer.Write(c.marker); err == nil {
		<-c.marked
	}
	if c.closed = last; last {
		c.writer.Close()
		c.reader.Close()
	}
}

func (c *capture) close() { c.flush(true) }

func (c *capture) peek() []byte {
	c.flush(false)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.text
}

func (c *capture) take() []byte {
	text := c.peek()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.text = c.text[len(text):]
	return text
}
