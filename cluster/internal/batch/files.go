package batch

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// Temporal refuses a payload of 2 MB, and warns of one from 256 KB. JSON makes these bytes a third longer.
const pieceSize = 180 << 10

const (
	pieceWorkflow = "wavepipe-piece"
	// missingFile is the type of the error for a file that the server no longer has.
	missingFile = "MissingFile"
)

// piece is part of a packed file.
type piece struct {
	Data []byte
	Last bool
}

// keepPiece has nothing to do: its input stays in its history for as long as the namespace retains that.
func keepPiece(workflow.Context, piece) error { return nil }

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func (s *Server) pieceID(digest string, n int) string {
	return fmt.Sprintf("wavepipe-piece-%s-%s-%d", s.Identity, digest, n)
}

func pack(data []byte) []byte {
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid, and memory takes every write
	_, _ = packer.Write(data)
	_ = packer.Close()
	return packed.Bytes()
}

func unpack(packed []byte) ([]byte, error) {
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacker)
}

func (s *Server) put(ctx context.Context, digest string, packed []byte) error {
	for n := 0; len(packed) > 0; n++ {
		size := min(len(packed), pieceSize)
		options := client.StartWorkflowOptions{
			ID: s.pieceID(digest, n), TaskQueue: s.queue, WorkflowExecutionTimeout: abandoned,
		}
		if err := s.patiently(ctx, func() error {
			_, err := s.client.ExecuteWorkflow(ctx, options, pieceWorkflow, piece{packed[:size], size == len(packed)})
			return err
		}); err != nil {
			return err
		}
		packed = packed[size:]
	}
	return nil
}

type upload struct {
	mutex sync.Mutex
	done  bool
}

// send puts a file on the server, unless it is thought to be there.
func (s *Server) send(ctx context.Context, digest string, data []byte) (err error) {
	s.mutex.Lock()
	if s.sent == nil {
		s.sent = map[string]*upload{}
	}
	if s.sent[digest] == nil {
		s.sent[digest] = new(upload)
	}
	u := s.sent[digest]
	s.mutex.Unlock()

	u.mutex.Lock()
	defer u.mutex.Unlock()
	if !u.done {
		err = s.put(ctx, digest, pack(data))
		u.done = err == nil
	}
	return err
}

func (s *Server) forgetSent() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.sent = nil
}

// Fetch returns a file by its SHA-256, in hexadecimal.
func (s *Server) Fetch(ctx context.Context, digest string) ([]byte, error) {
	var packed []byte
	for n, p := 0, (piece{}); !p.Last; n++ {
		if err := s.patiently(ctx, func() error {
			events := s.client.GetWorkflowHistory(ctx, s.pieceID(digest, n), "",
				false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
			if !events.HasNext() {
				return errors.New("a workflow has no history")
			}
			first, err := events.Next()
			if err != nil {
				return err
			}
			input := first.GetWorkflowExecutionStartedEventAttributes().GetInput()
			return converter.GetDefaultDataConverter().FromPayloads(input, &p)
		}); isNotFound(err) {
			return nil, temporal.NewNonRetryableApplicationError("the server has no file "+digest, missingFile, nil)
		} else if err != nil {
			return nil, err
		}
		packed = append(packed, p.Data...)
	}
	data, err := unpack(packed)
	if err != nil || digestOf(data) != digest {
		return nil, fmt.Errorf("the file %s is damaged", digest)
	}
	return data, nil
}

// parcel carries a value of any size: packed JSON if that is small, and otherwise the digest of a file.
type parcel struct {
	Packed []byte `json:",omitempty"`
	File   string `json:",omitempty"`
}

func (s *Server) wrap(ctx context.Context, text []byte) (parcel, error) {
	packed := pack(text)
	if len(packed) <= pieceSize {
		return parcel{Packed: packed}, nil
	}
	digest := digestOf(text)
	return parcel{File: digest}, s.put(ctx, digest, packed)
}

func unwrap[T any](ctx context.Context, s *Server, p parcel) (value T, err error) {
	var text []byte
	if p.File != "" {
		text, err = s.Fetch(ctx, p.File)
	} else {
		text, err = unpack(p.Packed)
	}
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}
