package jobs

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/wavepipe/wavepipe/cluster/internal/batch"
	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/internal/driver/tune/trial"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/plugins/host"
)

func work(ctx context.Context, program string, args []string, identity string) error {
	w := &batch.Worker{Server: batch.Server{Identity: identity}}
	defer w.Close()
	var tools trial.Tools
	var plugins []string
	var libraries host.Request
	slots := runtime.GOMAXPROCS(0)
	f := flags.New(program,
		"[flags]\n\nDo batches until stopped. They can use only the plugins and commands that the flags give.")
	w.Flags(f)
	f.Number("j", "do `N` batches at once (default: one for each processor)", 1, func(n int) { slots = n })
	f.Each("load-pass-plugin", "let batches use this `EXECUTABLE`; may be repeated",
		func(path string) { plugins = append(plugins, path) })
	f.Func("allow-command", "let batches compile or measure with this `COMMAND`, word for word; may be repeated",
		tools.AllowCommand)
	driver.LibraryFlags(f, &libraries)
	f.Lookup("link-builtins").Usage = "" // that library is always there
	rest, err := f.Parse(args, os.Stdout)
	if err != nil {
		return err
	} else if len(rest) > 0 {
		return fmt.Errorf("%q is not a flag; -help lists them", rest[0])
	}
	tools.ROCm = libraries.LinkRocm
	if _, err := tools.AllowPlugins(plugins); err != nil {
		return err
	}
	// Its plugins are among the tools now, and must not join a campaign that has not asked for them.
	if err := os.Unsetenv("WAVEPIPE_PLUGIN_PATH"); err != nil {
		return err
	}
	fetch := cached(w)
	bench := trial.NewBench(&tools, fetch)
	defer bench.Close()
	serveTrials(w, bench)
	serveSeeds(w, &tools, fetch)
	return w.Run(ctx, slots)
}

// cached keeps the files that a worker has fetched, and forgets them all when they are too many.
func cached(w *batch.Worker) trial.Fetch {
	const limit = 512 << 20
	var mutex sync.Mutex
	files, size := trial.Files{}, 0
	return func(ctx context.Context, digest trial.Digest) ([]byte, error) {
		mutex.Lock()
		data, ok := files[digest]
		mutex.Unlock()
		if ok {
			return data, nil
		}
		data, err := w.Fetch(ctx, string(digest))
		if err != nil {
			return nil, err
		}
		mutex.Lock()
		defer mutex.Unlock()
		if size += len(data); size > limit {
			files, size = trial.Files{}, len(data)
		}
		files[digest] = data
		return data, nil
	}
}
