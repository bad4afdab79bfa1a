package cli

import (
	"context"
	"os"
	"runtime/pprof"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/internal/protocol"
	"github.com/wavepipe/wavepipe/targets"
)

func (c *command) compile(ctx context.Context) (*protocol.CompileResponse, error) {
	if c.profile != "" {
		file, err := os.Create(c.profile)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return nil, err
		}
		defer pprof.StopCPUProfile()
	}
	d := driver.Driver{Subtargets: targets.All()}
	return d.Serve(ctx, c.request, os.Stderr), nil
}
