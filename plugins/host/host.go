// Package host is the drivers' one door to plugins: the messages of a compile, and the calls that find, load and ask
// a plugin. Programs and plugins have no use for it, and it may change in any release.
package host

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/wavepipe/wavepipe/plugins/internal/passhost"
	"github.com/wavepipe/wavepipe/plugins/internal/process"
	"github.com/wavepipe/wavepipe/plugins/internal/protocol"
)

// A compile is asked for in the same words in a process and across two.
type (
	Request     = protocol.CompileRequest
	Response    = protocol.CompileResponse
	File        = protocol.File
	Instruments = protocol.Instruments
	Action      = protocol.CompileRequest_Action
	FileType    = protocol.CompileRequest_FileType
)

// The actions, queries and file types of a request.
const (
	Compile, Optimize  = protocol.CompileRequest_COMPILE, protocol.CompileRequest_OPTIMIZE
	NoQuery            = protocol.CompileRequest_NONE
	ListPasses         = protocol.CompileRequest_PASSES
	PrintPipeline      = protocol.CompileRequest_PIPELINE
	Assembly, NoFile   = protocol.CompileRequest_ASSEMBLY, protocol.CompileRequest_NO_FILE
	Object, CodeObject = protocol.CompileRequest_OBJECT, protocol.CompileRequest_CODE_OBJECT
)

// A Plugin offers passes, which are told of a Subtarget.
type (
	Plugin    = passhost.Plugin
	Subtarget = passhost.Subtarget
)

var (
	// ValidText makes a string fit for a message.
	ValidText = protocol.ValidText
	// RemarksOf returns remarks as a response has them.
	RemarksOf = protocol.RemarksOf
	// ErrNoSockets says that no plugin can be started on this machine.
	ErrNoSockets = process.ErrNoSockets
)

// TidyingTime is how long a compile that has been stopped gets to end its plugins.
const TidyingTime = 200 * time.Millisecond

// Ask runs one compile in a process of its own. A limit of zero is none.
func Ask(ctx context.Context, request *Request, limit time.Duration, path string, args ...string) (*Response, error) {
	ctx, cancel := process.WithLimit(ctx, limit)
	defer cancel()
	go protocol.Prepare()
	cmd := exec.Command(path, args...)
	if isSmall(request) { // threads, and the C library's heap for each, would cost more than they gain
		cmd.Env = []string{"GOMAXPROCS=1", "MALLOC_ARENA_MAX=1"}
	}
	child, err := process.Launch(ctx, 0, cmd)
	if err != nil {
		return nil, err
	}
	defer child.Close()
	response, err := child.Compile(ctx, request, os.Stderr)
	if err != nil {
		if ctx.Err() != nil && len(request.Plugins) > 0 {
			time.Sleep(TidyingTime) // it may be starting a plugin, whose folder it must remove
		}
		return nil, child.Explain(ctx, err)
	}
	if stdout, stderr := child.Output(); len(stdout)+len(stderr) > 0 {
		fmt.Fprintf(os.Stderr, "%s%s", stdout, stderr)
	}
	return response, nil
}

// isSmall reports whether a compile is too little work for a second worker, and has no plugin to wait for.
func isSmall(r *Request) bool {
	most := int64(80 << 10)
	if r.Action == Optimize { // much of whose work is on the whole module
		most *= 2
	}
	if filepath.Ext(r.Input.GetName()) == ".ll" { // text is six times as long as bitcode
		most *= 6
	}
	return r.Input.Size() <= most && r.Workers <= 1 && len(r.Merge)+len(r.Plugins) == 0
}
