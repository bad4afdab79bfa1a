package passhost

import (
	"os"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	mirtext "github.com/wavepipe/wavepipe/mir/text"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/internal/mirwire"
	"github.com/wavepipe/wavepipe/plugins/internal/protocol"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sampleTarget() *isa.Target {
	chip, _ := isa.LookupChip("gfx1100")
	return must(isa.NewTarget(chip, ""))
}

func sampleFunc(name string) *mir.Func {
	file := must(mirtext.ParseFile(name, must(os.ReadFile(testenv.Root("mir", "text", "testdata", name)))))
	funcs, _, err := file.Funcs(func(*ir.Func) (*isa.Target, error) { return sampleTarget(), nil })
	return must(funcs, err)[0]
}

// The kinds of message. A compact function also comes alone, since a change of its length would spoil the message round it.
const (
	descriptionMessage = iota
	chipMessage
	responseMessage
	compactMessage
	messageKinds
)

// FuzzMessages takes what one side of the protocol sends as far as the other side's verifier and printer.
func FuzzMessages(f *testing.F) {
	target, table := sampleTarget(), new(mirwire.Table)
	pass := &pipeline.Pass{Name: "p", At: "machine-ssa", Needs: mir.SSA, Breaks: mir.SSA, Options: []pipeline.Option{
		{Name: "n", Kind: pipeline.IntOption, Default: "3"}, {Name: "c", Kind: pipeline.ChoiceOption, Choices: []string{"a", "b"}},
	}}
	f.Add(byte(descriptionMessage), must(proto.Marshal(&protocol.Description{Passes: []*protocol.Pass{DescribePass(pass)}})))
	f.Add(byte(chipMessage), must(proto.Marshal(describeChip(&target.Chip))))
	for _, name := range []string{"selected.mir", "masked.mir", "final.mir"} {
		sample := sampleFunc(name)
		compact := must(table.Append(nil, sample))
		f.Add(byte(compactMessage), compact)
		for _, returned := range []*protocol.Function{{Compact: compact}, {Text: mirtext.PrintFunc(sample)}} {
			response := &protocol.PassResponse{Functions: []*protocol.Function{returned}, Operations: table.Operations}
			f.Add(byte(responseMessage), must(proto.Marshal(response)))
		}
	}
	f.Add(byte(compactMessage), []byte("\x01\x00\x0e\x81\xa7Callees\xdd\x7f\xff\xff\xff\x00\x00")) // an ABI that announces 2^31 callees
	take := func(response *protocol.PassResponse) {
		funcs := make([]*mir.Func, len(response.Functions))
		if len(funcs) != 1 { // the host has compared the count with its own
			return
		}
		funcs[0] = &mir.Func{Name: "sum", Target: target}
		if changed, err := takeFuncs(response, funcs); changed && err == nil {
			_ = mir.Verify(funcs[0])
			mirtext.PrintFunc(funcs[0])
		}
	}
	f.Fuzz(func(t *testing.T, kind byte, data []byte) {
		testenv.Bounded(t, len(data), func() {
			switch kind % messageKinds {
			case descriptionMessage:
				offer(data)
			case chipMessage:
				if described := new(protocol.Chip); proto.Unmarshal(data, described) == nil {
					if chip, err := ChipOf(described); err == nil {
						_, _ = isa.NewTarget(chip, "+wavefrontsize64")
					}
				}
			case responseMessage:
				if response := new(protocol.PassResponse); proto.Unmarshal(data, response) == nil {
					take(response)
				}
			case compactMessage:
				take(&protocol.PassResponse{Functions: []*protocol.Function{{Compact: data}}, Operations: table.Operations})
			}
		})
	})
}

// offer builds a pipeline of the passes that a description declares.
func offer(data []byte) {
	plugin := &Plugin{Description: new(protocol.Description), path: "plugin"}
	if proto.Unmarshal(data, plugin.Description) != nil {
		return
	}
	passes, err := plugin.PassesFor(Subtarget{})
	if err != nil {
		return
	}
	catalogue, err := pipeline.NewCatalogue(passes, pipeline.Presets{"O2": "point<machine-ssa>"})
	if err != nil {
		return
	}
	if p, err := catalogue.Build(pipeline.Defaults{}, pipeline.Source{Text: "default"}); err == nil {
		_, _ = p.String(), p.Check(mir.Selected|mir.SSA, catalogue)
	}
}
