//go:build unix

package main

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"

	"github.com/google/pprof/profile"
)

// writeProfile makes the profile by which Go optimises llc and opt. Both get the same, so that their packages are
// compiled once for the two.
func (b *bench) writeProfile() error {
	const secondsEach = 2
	var parts []*profile.Profile
	for program, modules := range map[string][]string{"llc": b.corpus(), "opt": b.corpus("-raw")} {
		for _, module := range modules {
			for n, spent := 0, 0.0; b.err == nil && spent < secondsEach; n++ {
				command := b.ours(program, module, chips[n%len(chips)], "-O2", "-cpu-profile="+b.path("profile"))
				spent += b.run(command).CPUSeconds
				data, err := os.ReadFile(b.path("profile"))
				part, unread := profile.ParseData(data)
				parts, b.err = append(parts, part), cmp.Or(b.err, err, unread)
			}
		}
	}
	if b.err != nil {
		return b.err
	}
	for _, part := range parts { // only functions and lines matter, and the rest tells of this machine
		part.Mapping, part.TimeNanos = nil, 0
		for _, location := range part.Location {
			location.Mapping, location.Address = nil, 0
		}
		for _, function := range part.Function {
			function.Filename = filepath.Base(function.Filename)
		}
	}
	merged, err := profile.Merge(parts)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	return cmp.Or(merged.Write(&file), os.WriteFile("cmd/llc/default.pgo", file.Bytes(), 0o644),
		os.WriteFile("cmd/opt/default.pgo", file.Bytes(), 0o644))
}
