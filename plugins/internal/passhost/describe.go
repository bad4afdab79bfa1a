package passhost

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/mirnames"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/internal/protocol"
)

// This file has both directions of each description, so that they stay alike.

// DescribePass returns the declaration of a pass that a Go plugin serves.
func DescribePass(p *pipeline.Pass) *protocol.Pass {
	names := func(props mir.Properties) []string {
		return strings.FieldsFunc(props.String(), func(r rune) bool { return r == ',' })
	}
	described := &protocol.Pass{
		Name: p.Name, Doc: p.Doc, Optional: p.Optional, At: p.At, Compact: true,
		Needs: names(p.Needs), Gives: names(p.Gives), Breaks: names(p.Breaks), Precedes: names(p.Precedes),
	}
	if p.Module != nil || p.Func != nil {
		described.Kind = protocol.Pass_IR
	}
	for _, o := range p.Options {
		described.Options = append(described.Options, &protocol.Option{
			Name: o.Name, Doc: o.Doc, Kind: protocol.Option_Kind(o.Kind), DefaultValue: o.Default, Choices: o.Choices,
		})
	}
	return described
}

// declare returns a described pass, still without its function.
func declare(described *protocol.Pass) (p *pipeline.Pass, err error) {
	properties := func(names []string) (props mir.Properties) {
		for _, name := range names {
			if bit := slices.Index(mirnames.Properties(), name); bit >= 0 {
				props |= 1 << bit
			} else {
				err = fmt.Errorf("declares the unknown property %q for pass '%s'", name, described.Name)
			}
		}
		return props
	}
	p = &pipeline.Pass{
		Name: described.Name, Doc: described.Doc, Optional: described.Optional, At: described.At,
		Needs: properties(described.Needs), Gives: properties(described.Gives),
		Breaks: properties(described.Breaks), Precedes: properties(described.Precedes),
	}
	if (p.Gives|p.Breaks)&(mir.Selected|mir.Encoded) != 0 || described.Kind != protocol.Pass_MACHINE && described.Kind != protocol.Pass_IR {
		err = fmt.Errorf("declares pass '%s' as neither an IR pass nor a machine pass", p.Name)
	}
	for _, o := range described.Options {
		p.Options = append(p.Options, pipeline.Option{
			Name: o.Name, Doc: o.Doc, Kind: pipeline.OptionKind(o.Kind), Default: o.DefaultValue, Choices: o.Choices,
		})
	}
	return p, err
}

func eachFigure(chip *isa.Chip, visit func(name string, field reflect.Value)) {
	for field, value := range reflect.ValueOf(chip).Elem().Fields() {
		if field.IsExported() && field.Type == reflect.TypeFor[int]() {
			visit(field.Name, value)
		}
	}
}

const machFigure = "Mach"

func describeChip(chip *isa.Chip) *protocol.Chip {
	if chip == nil {
		return nil
	}
	described := &protocol.Chip{Name: chip.Name, Figures: map[string]int64{machFigure: int64(chip.Mach)}}
	for f := range isa.NumFeatures {
		if chip.Features.Has(f) {
			described.Features = append(described.Features, f.String())
		}
	}
	eachFigure(chip, func(name string, field reflect.Value) { described.Figures[name] = field.Int() })
	return described
}

// ChipOf returns the chip that a host has described: a built-in one, with the host's name, features and figures.
func ChipOf(described *protocol.Chip) (*isa.Chip, error) {
	chip, ok := isa.ChipByMach(uint8(described.Figures[machFigure]))
	if !ok {
		return nil, fmt.Errorf("the plugin does not know the chip %s; rebuild it with a later wavepipe", described.Name)
	}
	chip.Name, chip.Features = described.Name, isa.Features{}
	for f := range isa.NumFeatures {
		if slices.Contains(described.Features, f.String()) {
			chip.Features[f/64] |= 1 << (f % 64)
		}
	}
	eachFigure(chip, func(name string, field reflect.Value) {
		if n, ok := described.Figures[name]; ok {
			field.SetInt(n)
		}
	})
	return chip, nil
}
