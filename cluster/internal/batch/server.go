// Package batch has work done by other machines, through Temporal. It knows nothing of the compiler.
//
// A batch is one workflow with one activity, so its history has a dozen events however long the run is. Its ID is
// its content, so to submit it again is to wait for the first. What is too large for a payload travels as a file,
// in pieces that are workflows of their own: submitters and workers share nothing but the server.
package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc/codes"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
)

// Server is a task queue of a Temporal server.
type Server struct {
	// Identity must be the same in a submitter and its workers.
	Identity string

	address, namespace, queue string
	client                    client.Client

	mutex      sync.Mutex
	complained time.Time
	sent       map[string]*upload
}

// Flags adds the flags that say where the server is.
func (s *Server) Flags(f *flags.Set) {
	f.StringVar(&s.address, "address", "", "Temporal's `HOST:PORT` (default: TEMPORAL_ADDRESS, or localhost:7233)")
	f.StringVar(&s.namespace, "namespace", "", "Temporal's `NAMESPACE` (default: TEMPORAL_NAMESPACE, or default)")
	f.StringVar(&s.queue, "queue", "wavepipe", "the `NAME` of the task queue")
}

// connect takes TLS and keys from the variables and the file that Temporal's own command reads.
func (s *Server) connect(ctx context.Context, level slog.Level) error {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return err
	}
	s.address = cmp.Or(s.address, options.HostPort, client.DefaultHostPort)
	s.namespace = cmp.Or(s.namespace, options.Namespace, client.DefaultNamespace)
	options.HostPort, options.Namespace = s.address, s.namespace
	handler := slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})
	options.Logger = log.NewStructuredLogger(slog.New(handler))
	if s.client, err = client.DialContext(ctx, options); err != nil {
		return fmt.Errorf("there is no Temporal server at %s ('temporal server start-dev' starts one): %w",
			s.address, err)
	}
	return nil
}

// Close ends the connection, if there is one.
func (s *Server) Close() {
	if s.client != nil {
		s.client.Close()
	}
}

// patiently repeats a call for as long as the server is away or busy.
func (s *Server) patiently(ctx context.Context, call func() error) error {
	for {
		err := call()
		if err == nil || ctx.Err() != nil || !passes(err) {
			return err
		}
		s.mutex.Lock()
		if time.Since(s.complained) > time.Minute {
			s.complained = time.Now()
			fmt.Fprintf(os.Stderr, "Waiting for the server at %s: %v\n", s.address, err)
		}
		s.mutex.Unlock()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

func passes(err error) bool {
	switch serviceerror.ToStatus(err).Code() {
	case codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Canceled, codes.Aborted:
		return true
	}
	return errors.Is(err, context.DeadlineExceeded)
}

func isNotFound(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}
