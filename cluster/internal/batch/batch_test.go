package batch

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/protobuf/proto"

	"github.com/wavepipe/wavepipe/cluster/internal/devserver"
)

type request struct {
	Data []byte
	File string
}

const appending Kind[request, []byte] = "append"

func TestBatches(t *testing.T) {
	server := devserver.Start(t)
	at := func(identity string) Server {
		return Server{Identity: identity, address: server.Address, namespace: "default", queue: "test"}
	}
	var done atomic.Int32
	w := &Worker{Server: at("a")}
	appending.Serve(w, func(ctx context.Context, r request) ([]byte, error) {
		if done.Add(1); r.File == "" {
			return nil, errors.New("no file")
		}
		file, err := w.Fetch(ctx, r.File)
		return append(r.Data, file...), err
	})
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- w.Run(ctx, 2) }()
	defer func() {
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
		w.Close()
	}()

	s := &Submitter{Server: at("a"), ahead: 1, patience: 20 * time.Second}
	defer s.Close()
	do := func(s *Submitter, r request, file []byte) (out []byte, err error) {
		err = s.Each(ctx, 1, func(ctx context.Context, _ int) error {
			out, err = appending.Do(ctx, s, "run", r, map[string][]byte{digestOf(file): file})
			return err
		})
		return out, err
	}
	large := make([]byte, 5<<20) // past what a payload or a message may hold
	_, _ = rand.Read(large)
	input, file := large[:5<<19], large[5<<19:]

	t.Run("any size fits, and is done once", func(t *testing.T) {
		for range 2 {
			got, err := do(s, request{input, digestOf(file)}, file)
			if err != nil || !bytes.Equal(got, large) || done.Load() != 1 {
				t.Fatalf("%d bytes after %d batches: %v", len(got), done.Load(), err)
			}
		}
		all, err := s.client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{})
		if err != nil || len(all.Executions) == 0 {
			t.Fatal(err)
		}
		for _, e := range all.Executions {
			events := s.client.GetWorkflowHistory(ctx, e.Execution.WorkflowId, "",
				false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
			for n := 0; events.HasNext(); n++ {
				if event, err := events.Next(); err != nil || proto.Size(event) > 256<<10 || n > 20 {
					t.Fatalf("event %d of %s has %d bytes: %v", n, e.Execution.WorkflowId, proto.Size(event), err)
				}
			}
		}
	})
	t.Run("a file that is lost is sent again", func(t *testing.T) {
		s.sent[digestOf([]byte("b"))] = &upload{done: true}
		if got, err := do(s, request{[]byte("a"), digestOf([]byte("b"))}, []byte("b")); string(got) != "ab" {
			t.Errorf("%q, %v", got, err)
		}
	})
	t.Run("a refusal has its reason", func(t *testing.T) {
		if _, err := do(s, request{}, nil); err == nil || !strings.HasSuffix(err.Error(), ": no file") {
			t.Error(err)
		}
		other := &Submitter{Server: at("b"), ahead: 1, patience: s.patience}
		defer other.Close()
		_, err := do(other, request{}, nil)
		if err == nil || !strings.Contains(err.Error(), "its build is a, and the submitter's b") {
			t.Error(err)
		}
	})
}
