package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/host"
)

// remarkOptions says which remarks to print, and where all of them go as JSON.
type remarkOptions struct {
	patterns map[pipeline.RemarkKind]*regexp.Regexp
	output   string
}

const resourceRemarks = "kernel-resource-usage"

func (o *remarkOptions) flags(f *flags.Set) {
	choose := func(kinds ...pipeline.RemarkKind) func(string) error {
		return func(text string) error {
			pattern, err := regexp.Compile(text)
			if err != nil {
				return errors.New("it takes a regular expression")
			}
			if o.patterns == nil {
				o.patterns = map[pipeline.RemarkKind]*regexp.Regexp{}
			}
			for _, kind := range kinds {
				o.patterns[kind] = pattern
			}
			return nil
		}
	}
	f.BoolFunc("remarks", "say why passes decided as they did; =PATTERN keeps to some passes or names",
		func(text string) error {
			if text == "true" {
				text = ""
			}
			return choose(pipeline.Passed, pipeline.Missed, pipeline.Explained)(text)
		})
	f.Func("pass-remarks", "print what the passes that match a `PATTERN` have done", choose(pipeline.Passed))
	f.Func("pass-remarks-missed", "print what the passes that match a `PATTERN` could not do", choose(pipeline.Missed))
	f.Func("pass-remarks-analysis", "print the explanations that match a `PATTERN`, such as "+resourceRemarks,
		choose(pipeline.Explained, resourceRemarks))
	f.StringVar(&o.output, "pass-remarks-output", "", "write all remarks to a `FILE` of JSON")
}

func (o *remarkOptions) wanted() bool { return o.patterns != nil || o.output != "" }

func (o *remarkOptions) prints(kind pipeline.RemarkKind, names ...string) bool {
	for _, name := range names {
		if pattern := o.patterns[kind]; pattern != nil && pattern.MatchString(name) {
			return true
		}
	}
	return false
}

func (o *remarkOptions) printsResources() bool { return o.prints(resourceRemarks, resourceRemarks) }

// summaryFlag is -stats or -time-passes, either of which may ask for both as JSON.
func summaryFlag(in *host.Instruments, on *bool) func(string) error {
	return func(value string) (err error) {
		if value == "json" || value == "text" {
			*on, in.Json = true, in.Json || value == "json"
		} else if *on, err = strconv.ParseBool(cmp.Or(value, "true")); err != nil {
			return errors.New("it stands alone, or takes json")
		}
		return nil
	}
}

func changedFlag(in *host.Instruments) func(string) error {
	return func(value string) (err error) {
		form, quiet := strings.CutSuffix(value, "quiet")
		if in.PrintQuietly, in.PrintDiff = quiet, strings.TrimSuffix(form, "-") == "diff"; in.PrintDiff || form == "" {
			in.PrintChanged = true
		} else if in.PrintChanged, err = strconv.ParseBool(value); err != nil {
			return errors.New("it stands alone, or takes quiet, diff or diff-quiet")
		}
		return nil
	}
}

// writeNotes hands on what the passes and the instruments have to say, which a compile that fails has too.
func (c *command) writeNotes(response *host.Response) error {
	if len(response.Report) > 0 {
		if err := c.call.Write(c.report, response.Report); err != nil {
			return err
		}
	}
	for _, file := range response.Files {
		if name := file.Name; filepath.Base(name) != name || filepath.Ext(name) != ".dot" {
			return fmt.Errorf("a pass may write only a .dot file in the current folder, not %q", name)
		}
		fmt.Fprintf(c.call.Log, "Writing '%s'...\n", file.Name)
		if err := c.call.Write(file.Name, file.Data); err != nil {
			return err
		}
	}
	if err := c.writeRemarks(response); err != nil || len(response.Summary) == 0 {
		return err
	}
	if c.summary != "" {
		return c.call.Write(c.summary, response.Summary)
	}
	_, err := c.call.Log.Write(response.Summary)
	return err
}

func (c *command) writeRemarks(response *host.Response) error {
	if !c.remarks.wanted() {
		return nil
	}
	var text []byte
	all := make([]pipeline.Remark, len(response.Remarks))
	for i, sent := range response.Remarks {
		r := sent.Plain()
		if all[i] = r; c.remarks.prints(r.Kind, r.Pass, r.Name) {
			text = fmt.Appendf(text, "remark: %s:%d:%d: in function @%s: %s [%s: %s]\n",
				r.File, r.Line, r.Column, r.Function, r.Message, r.Pass, r.Name)
		}
	}
	if _, err := c.call.Log.Write(text); err != nil || c.remarks.output == "" {
		return err
	}
	data, err := json.MarshalIndent(struct {
		Version int               `json:"version"`
		Remarks []pipeline.Remark `json:"remarks"`
	}{1, all}, "", "  ")
	if err != nil {
		return err
	}
	return c.call.Write(c.remarks.output, append(data, '\n'))
}
