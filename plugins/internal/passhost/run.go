package passhost

import (
	"errors"
	"fmt"

	"github.com/wavepipe/wavepipe/ir"
	irtext "github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/mir"
	mirtext "github.com/wavepipe/wavepipe/mir/text"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/internal/mirwire"
	"github.com/wavepipe/wavepipe/plugins/internal/protocol"
)

func (r *remotePass) runOnModule(c *pipeline.Context, m *ir.Module) error {
	for _, f := range m.Funcs {
		if err := f.Materialize(); err != nil {
			return err
		}
	}
	request := r.newRequest(c)
	request.Module = irtext.Print(m)
	response, out, err := r.send(request)
	if err != nil {
		return err
	}
	r.show(out, fmt.Sprintf("running pass '%s' on the module", r.pass.Name))
	if err := settle(c, response); err != nil || len(response.Module) == 0 {
		c.Unchanged()
		return err
	}
	changed, err := irtext.ParseOwned(fmt.Sprintf("%s (after %s)", m.File, r.pass.Name), response.Module)
	if err != nil {
		return rubbish(err)
	}
	if changed.Triple != m.Triple {
		return rubbish(fmt.Errorf("the triple has become %q", changed.Triple))
	}
	c.Module = changed
	return nil
}

// batchScratch is a worker's storage.
type batchScratch struct{ encoded []byte }

func (r *remotePass) runOnBatch(c *pipeline.Context, funcs []*mir.Func) error {
	changed, err := r.runOnFuncs(c, funcs)
	if !changed {
		c.Unchanged()
	}
	return err
}

func (r *remotePass) runOnFuncs(c *pipeline.Context, funcs []*mir.Func) (changed bool, err error) {
	request, err := r.batchRequest(c, funcs)
	if err != nil {
		return false, err
	}
	response, out, err := r.send(request)
	if err == nil && response.Error == "" && len(response.Functions) != len(funcs) {
		err = rubbish(fmt.Errorf("%d functions in place of %d", len(response.Functions), len(funcs)))
	}
	unplaced := err != nil || len(out.stdout) > 0 || response.Error != "" && c.Module.LookupFunc(response.ErrorFunction) == nil
	if unplaced && len(funcs) > 1 && r.ctx.Err() == nil {
		for i := range funcs {
			one, err := r.runOnFuncs(c, funcs[i:i+1])
			if changed = changed || one; err != nil {
				return changed, err
			}
		}
		if err != nil { // a failure that does not come again is still a failure
			err = fmt.Errorf("%w, in this function or the %d after it", err, len(funcs)-1)
		}
		return changed, err
	}
	if err == nil {
		r.show(out, fmt.Sprintf("running pass '%s' on function @%s", r.pass.Name, funcs[0].Name))
		err = settle(c, response)
	}
	for i := 0; err == nil && i < len(funcs); i++ {
		if response.Functions[i].HandedBack {
			c.HandBack(funcs[i])
		}
	}
	if err == nil {
		return takeFuncs(response, funcs)
	}
	if _, placed := errors.AsType[*pipeline.FuncError](err); !placed {
		err = &pipeline.FuncError{Name: funcs[0].Name, Err: err}
	}
	return false, err
}

func (r *remotePass) batchRequest(c *pipeline.Context, funcs []*mir.Func) (request *protocol.PassRequest, err error) {
	request = r.newRequest(c)
	table, scratch := new(mirwire.Table), pipeline.Scratch[batchScratch](c)
	scratch.encoded = scratch.encoded[:0]
	for _, f := range funcs {
		if f.Own != nil {
			return nil, fmt.Errorf("the machine code of %s has a form of its own, which cannot be sent to a plugin", f.Name)
		}
		sent := &protocol.Function{Name: protocol.ValidText(f.Name), Features: r.subtarget.Features}
		if source := c.Module.LookupFunc(f.Name); source != nil {
			sent.Features = r.subtarget.FeaturesOf(source)
		}
		if f.Target != nil {
			sent.WaveSize = int32(f.Target.WaveSize)
		}
		start := len(scratch.encoded)
		if scratch.encoded, err = table.Append(scratch.encoded, f); err != nil { // this also lists the operations
			return nil, err
		}
		if r.compact {
			end := len(scratch.encoded)
			scratch.encoded = mirwire.AppendLocations(scratch.encoded, f)
			sent.Compact, sent.Locations = scratch.encoded[start:end], scratch.encoded[end:]
		} else {
			bare := *f // a plugin's own reader need know of no scopes
			bare.Source = mir.Source{}
			sent.Text = mirtext.PrintFunc(&bare)
		}
		request.Functions = append(request.Functions, sent)
	}
	request.Operations = table.Operations
	return request, nil
}

func takeFunc(table *mirwire.Table, returned *protocol.Function, f *mir.Func) (err error) {
	if len(returned.Compact) > 0 && len(returned.Locations) > 0 {
		if err := table.Decode(returned.Compact, f); err != nil {
			return err
		}
		return mirwire.DecodeLocations(returned.Locations, f)
	}
	name, locations := f.Name, takeLocations(f)
	if len(returned.Compact) > 0 {
		err = table.Decode(returned.Compact, f)
	} else if err = mirtext.ParseFunc("<returned text>", returned.Text, f); err == nil && f.Name != name {
		err = fmt.Errorf("the function is now named %q", f.Name)
	}
	if err == nil {
		locations.restore(f)
	}
	return err
}

func takeFuncs(response *protocol.PassResponse, funcs []*mir.Func) (changed bool, err error) {
	table, err := mirwire.NewTable(response.Operations)
	if err != nil {
		return false, rubbish(err)
	}
	for i, returned := range response.Functions {
		f := funcs[i]
		name, target := f.Name, f.Target
		if len(returned.Compact)+len(returned.Text) == 0 {
			continue
		}
		err := takeFunc(table, returned, f)
		if f.Name, f.Target, changed = name, target, true; err != nil {
			return true, &pipeline.FuncError{Name: name, Err: rubbish(err)}
		}
	}
	return changed, nil
}
