package host

import (
	"context"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/wavepipe/wavepipe/plugins/internal/passhost"
)

// Pool keeps plugins running between compiles, each of which has its own. A nil Pool keeps none.
type Pool struct {
	mutex sync.Mutex
	idle  map[string][]*Plugin
	files map[*Plugin]os.FileInfo // as they were at the start
}

// Load returns a plugin that is ready for one compile. What it prints goes to log.
func (p *Pool) Load(ctx context.Context, path string, limit time.Duration, log io.Writer) (*Plugin, error) {
	info, err := os.Stat(path)
	if p == nil || err != nil {
		return passhost.Load(ctx, path, limit, log)
	}
	if plugin := p.take(path, info); plugin != nil {
		plugin.Use(ctx, limit, log)
		return plugin, nil
	}
	plugin, err := passhost.Load(ctx, path, limit, log)
	if err == nil {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.files[plugin] = info
	}
	return plugin, err
}

// take passes over the plugins that have died, or whose file has been built again.
func (p *Pool) take(path string, now os.FileInfo) *Plugin {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.idle == nil {
		p.idle, p.files = map[string][]*Plugin{}, map[*Plugin]os.FileInfo{}
	}
	for len(p.idle[path]) > 0 {
		plugin := p.idle[path][0]
		p.idle[path] = p.idle[path][1:]
		if then := p.files[plugin]; os.SameFile(then, now) && then.ModTime().Equal(now.ModTime()) && plugin.IsRunning() {
			return plugin
		}
		p.end(plugin)
	}
	return nil
}

func (p *Pool) end(plugin *Plugin) {
	delete(p.files, plugin)
	plugin.Close()
}

// Release takes a plugin back after its compile.
func (p *Pool) Release(plugin *Plugin) {
	if p == nil {
		plugin.Close()
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if path := plugin.Path(); p.files[plugin] != nil && len(p.idle[path]) < runtime.GOMAXPROCS(0) {
		p.idle[path] = append(p.idle[path], plugin)
	} else {
		p.end(plugin)
	}
}

// Close ends the plugins that no compile has.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, plugins := range p.idle {
		for _, plugin := range plugins {
			p.end(plugin)
		}
	}
	clear(p.idle)
}
