package worker

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// program copies its first argument to its second, or does what the first says.
func program(ctx context.Context, c *Call) error {
	switch c.Args[1] {
	case "hang":
		<-ctx.Done()
		return ctx.Err()
	case "panic":
		panic("oh no")
	}
	data, err := c.Read(c.Args[1])
	if err != nil {
		return err
	}
	fmt.Fprint(c.Log, c.Args[0])
	return c.Write(c.Args[2], data)
}

type client struct {
	*testing.T
	requests  *io.PipeWriter
	responses *bufio.Reader
	ended     chan error
}

func connect(t *testing.T) *client {
	in, requests := io.Pipe()
	responses, out := io.Pipe()
	c := &client{t, requests, bufio.NewReader(responses), make(chan error, 1)}
	go func() { c.ended <- Serve("copy", []string{"first"}, program, in, out) }()
	t.Cleanup(func() { _ = errors.Join(requests.Close(), responses.Close()) })
	return c
}

func (c *client) send(id uint64, more []byte, args ...string) {
	message := appendNumber(nil, requestIDField, id)
	for _, arg := range args {
		message = appendBytes(message, argumentsField, []byte(arg))
	}
	if _, err := c.requests.Write(protowire.AppendBytes(nil, append(message, more...))); err != nil {
		c.Fatal(err)
	}
}

func (c *client) expect(want string) {
	c.Helper()
	size, _ := binary.ReadUvarint(c.responses)
	message, got := make([]byte, size), ""
	_, err := io.ReadFull(c.responses, message)
	err = errors.Join(err, eachField(message, func(field protowire.Number, n uint64, data []byte) {
		if f, _ := parseFile(data); field == filesField {
			got += fmt.Sprintf("%s=%s ", f.name, f.data)
		} else {
			got += fmt.Sprintf("%d:%d%.40s ", field, n, data)
		}
	}))
	if err != nil || !strings.HasPrefix(got, want) {
		c.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestFilesOnDiskAndInMessages(t *testing.T) {
	c, folder := connect(t), t.TempDir()
	sandbox := appendBytes(nil, sandboxField, []byte(folder))
	input := appendBytes(appendBytes(nil, nameField, []byte("in")), dataField, []byte("text"))
	c.send(0, appendBytes(sandbox, filesField, input), "in", "out")
	c.expect("3:0 1:0 2:0first ")
	if data, err := os.ReadFile(filepath.Join(folder, "out")); string(data) != "text" {
		t.Errorf("got %q, %v", data, err)
	}
	c.send(5, appendBytes(sandbox, returnedField, []byte("-")), "out", "-")
	c.expect("3:5 1:0 2:0first -=text ")
	c.send(6, sandbox, "out", "-")
	c.expect("3:6 1:0 2:0firsttext ")
}

func TestBadRequestsDoNotEndIt(t *testing.T) {
	c := connect(t)
	c.send(1, nil, "hang")
	c.send(2, nil, "panic")
	c.expect("3:2 1:1 2:0copy: error: internal error: oh no")
	c.send(3, []byte{0x0a, 0x7f})
	c.expect("3:3 1:1 2:0copy: error: the request is no WorkReq")
	c.send(4, nil, "-", "-")
	c.expect("3:4 1:1 2:0copy: error: the request has no file")
	c.send(1, appendNumber(nil, cancelField, 1))
	c.expect("3:1 1:1 2:0copy: error: context canceled\n 4:1")
	if _ = c.requests.Close(); <-c.ended != nil {
		t.Error("the end of the input is an error")
	}
}
