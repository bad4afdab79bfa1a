package worker

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/gctune"
	"github.com/wavepipe/wavepipe/internal/leaf/timerslack"
)

// Flag is how Bazel asks for a worker.
const Flag = "--persistent_worker"

// The fields of WorkRequest, WorkResponse and File. Those from 1000 on are ours.
const (
	argumentsField, requestIDField, cancelField, sandboxField = 1, 3, 4, 6
	exitCodeField, outputField, cancelledField                = 1, 2, 4
	filesField, returnedField                                 = 1000, 1001
	nameField, dataField                                      = 1, 2
)

const (
	maxRequest = 1<<31 - 1
	// grace is how long the runs in hand may go on once the client has closed its end.
	grace = 2 * time.Second
)

// A Program is what a worker runs for each request, side by side.
type Program func(context.Context, *Call) error

// Asked reports whether a command line asks for a worker. Its other words go before each request's.
func Asked(args []string) bool { return slices.Contains(args, Flag) }

// Main serves standard input and output, and returns the exit status.
func Main(name string, args []string, run Program) int {
	timerslack.Restart()
	defer gctune.ForWorker()()
	out := os.Stdout
	os.Stdout = os.Stderr // a stray print must not break a message
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == Flag })
	return flags.Status(name, Serve(name, args, run, os.Stdin, out))
}

type server struct {
	name string
	run  Program
	out  io.Writer

	idle    chan func() // received from by the goroutines that have nothing to do
	running sync.WaitGroup
	writing sync.Mutex
	mutex   sync.Mutex
	cancels map[uint64]context.CancelFunc
}

// Serve answers requests until in ends. It fails only if it cannot tell where the next one begins.
func Serve(name string, firstArgs []string, run Program, in io.Reader, out io.Writer) error {
	s := &server{name: name, run: run, out: out, idle: make(chan func()), cancels: map[uint64]context.CancelFunc{}}
	ctx, cancelAll := context.WithCancel(context.Background())
	defer cancelAll()
	reader, ended := bufio.NewReaderSize(in, 64<<10), make(chan error)
	var next func()
	next = func() { // whoever has read a request runs it at once, and wakes another to read on
		message, err := readMessage(reader)
		if err != nil {
			ended <- err
			return
		}
		work := s.admit(ctx, parseRequest(message, firstArgs))
		s.hand(next)
		work()
	}
	s.hand(next)
	err := <-ended
	if close(s.idle); !errors.Is(err, io.EOF) {
		return err
	}
	go func() {
		s.running.Wait()
		cancelAll()
	}()
	select {
	case <-ctx.Done():
	case <-time.After(grace):
	}
	return nil
}

func readMessage(reader *bufio.Reader) ([]byte, error) {
	size, err := binary.ReadUvarint(reader)
	if errors.Is(err, io.EOF) {
		return nil, err
	}
	if err != nil || size > maxRequest {
		return nil, errors.New("standard input does not hold a WorkRequest after its length")
	}
	message := make([]byte, size)
	if _, err := io.ReadFull(reader, message); err != nil {
		return nil, errors.New("standard input ends within a WorkRequest")
	}
	return message, nil
}

type request struct {
	*Call
	id     uint64
	cancel bool
	err    error
}

// admit returns the work of a request, which a later one can now cancel.
func (s *server) admit(ctx context.Context, r request) (work func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if r.cancel {
		if cancel := s.cancels[r.id]; cancel != nil {
			cancel()
		}
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	s.cancels[r.id] = cancel
	s.running.Add(1)
	return func() {
		defer s.running.Done()
		defer cancel()
		if r.err == nil {
			r.err = s.call(ctx, r.Call)
		}
		s.mutex.Lock()
		delete(s.cancels, r.id)
		s.mutex.Unlock()
		s.respond(r, ctx.Err() != nil)
	}
}

// hand gives work to a goroutine that has done some before, if one is free: growing a new one's stack
// costs a tenth of a small compile.
func (s *server) hand(work func()) {
	select {
	case s.idle <- work:
	default:
		go func() {
			for work(); ; {
				next, open := <-s.idle
				if !open {
					return
				}
				next()
			}
		}()
	}
}

func (s *server) call(ctx context.Context, c *Call) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("internal error: %v\n%s", value, debug.Stack())
		}
	}()
	return s.run(ctx, c)
}

// eachField visits a message's numbers and byte strings.
func eachField(message []byte, visit func(field protowire.Number, n uint64, data []byte)) error {
	for len(message) > 0 {
		field, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return fmt.Errorf("the request is no WorkRequest: %w", protowire.ParseError(size))
		}
		_, _, tag := protowire.ConsumeTag(message)
		switch kind {
		case protowire.VarintType:
			n, _ := protowire.ConsumeVarint(message[tag:])
			visit(field, n, nil)
		case protowire.BytesType:
			data, _ := protowire.ConsumeBytes(message[tag:])
			visit(field, 0, slices.Clip(data))
		}
		message = message[size:]
	}
	return nil
}

func parseRequest(message []byte, firstArgs []string) request {
	r := request{Call: &Call{Args: slices.Clone(firstArgs), served: true, given: map[string][]byte{}}}
	r.Log = writerFunc(r.addToLog)
	err := eachField(message, func(field protowire.Number, n uint64, data []byte) {
		switch field {
		case argumentsField:
			r.Args = append(r.Args, string(data))
		case requestIDField:
			r.id = n
		case cancelField:
			r.cancel = n != 0
		case sandboxField:
			r.folder = string(data)
		case returnedField:
			r.returned = append(r.returned, string(data))
		case filesField:
			f, err := parseFile(data)
			r.given[f.name], r.err = f.data, cmp.Or(r.err, err)
		}
	})
	r.err = cmp.Or(r.err, err)
	return r
}

func parseFile(message []byte) (f file, err error) {
	err = eachField(message, func(field protowire.Number, _ uint64, data []byte) {
		switch field {
		case nameField:
			f.name = string(data)
		case dataField:
			f.data = data
		}
	})
	return f, err
}

func appendNumber(b []byte, field protowire.Number, n uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), n)
}

func appendBytes(b []byte, field protowire.Number, data []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(b, field, protowire.BytesType), data)
}

func (s *server) respond(r request, cancelled bool) {
	status := flags.StatusTo(r.Log, s.name, r.err)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	const head = binary.MaxVarintLen64 // room for the length
	size := 64 + r.log.Len()
	for _, f := range r.written {
		size += 32 + len(f.name) + len(f.data)
	}
	b := appendNumber(appendNumber(make([]byte, head, size), requestIDField, r.id), exitCodeField, uint64(status))
	if b = appendBytes(b, outputField, bytes.ToValidUTF8(r.log.Bytes(), []byte("\ufffd"))); cancelled {
		b = appendNumber(b, cancelledField, 1)
	}
	for _, f := range r.written {
		b = protowire.AppendTag(b, filesField, protowire.BytesType)
		b = protowire.AppendVarint(b, uint64(2+protowire.SizeBytes(len(f.name))+protowire.SizeBytes(len(f.data))))
		b = appendBytes(appendBytes(b, nameField, []byte(f.name)), dataField, f.data)
	}
	length := protowire.AppendVarint(nil, uint64(len(b)-head))
	b = b[head-len(length):]
	copy(b, length)
	s.writing.Lock()
	defer s.writing.Unlock()
	_, _ = s.out.Write(b) // if the client has gone, the input ends too
}
