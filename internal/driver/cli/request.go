package cli

import (
	"context"
	"errors"

	"github.com/wavepipe/wavepipe/internal/leaf/worker"
	"github.com/wavepipe/wavepipe/plugins/host"
)

// Request returns what a command line asks for, so that another program can vary it and ask again.
func (t Tool) Request(args []string) (*host.Request, error) {
	c, err := parseCommand(t, worker.Direct(args))
	if err != nil {
		return nil, err
	}
	if c.request.Plugins, err = host.Discover(c.plugins); err != nil {
		return nil, err
	}
	if len(c.inputs) == 0 || c.request.Query != host.NoQuery {
		return nil, errors.New("the command of " + t.name + " must compile an input that it names")
	}
	return c.request, c.gatherFiles()
}

// Apart compiles in a child process, which may die or be stopped. The program must begin with [ServeIfAsked].
func Apart(ctx context.Context, request *host.Request) (*host.Response, error) {
	return (&command{request: request}).compile(ctx)
}
