package passhost

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"

	"github.com/wavepipe/wavepipe/mir"
	mirtext "github.com/wavepipe/wavepipe/mir/text"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/internal/protocol"
	"github.com/wavepipe/wavepipe/test/testenv"
)

// The files in testdata are messages as a plugin of version 1 sends them. They are never made anew.
func readMessage(t *testing.T, name string, m proto.Message) {
	if err := proto.Unmarshal(must(os.ReadFile("testdata/"+name)), m); err != nil {
		t.Fatal(err)
	}
}

func TestDescriptionOfVersion1(t *testing.T) {
	var description protocol.Description
	readMessage(t, "description.v1", &description)
	want := &pipeline.Pass{
		Name: "p", Doc: "a pass", At: "machine-ssa", Optional: true,
		Needs: mir.SSA | mir.Selected, Gives: mir.OperandsLegal, Breaks: mir.SSA, Precedes: mir.RegistersAssigned,
		Options: []pipeline.Option{
			{Name: "b", Doc: "a switch"}, {Name: "n", Kind: pipeline.IntOption, Default: "3"},
			{Name: "c", Kind: pipeline.ChoiceOption, Choices: []string{"a", "b"}}, {Name: "s", Kind: pipeline.StringOption},
		},
	}
	if diff := cmp.Diff(want, must(declare(description.Passes[0]))); diff != "" {
		t.Error(diff)
	}
	if !proto.Equal(DescribePass(want), description.Passes[0]) {
		t.Errorf("the pass is now described as %v", DescribePass(want))
	}
}

// The response has one function twice: as text, and in the compact form.
func TestResponseOfVersion1(t *testing.T) {
	var response protocol.PassResponse
	readMessage(t, "response.v1", &response)
	var want mir.Func
	if err := mirtext.ParseFunc("version1.mir", must(os.ReadFile(testenv.Root("mir", "text", "testdata", "version1.mir"))), &want); err != nil {
		t.Fatal(err)
	}
	funcs := []*mir.Func{{Name: want.Name}, {Name: want.Name}}
	if changed, err := takeFuncs(&response, funcs); !changed || err != nil || response.Statistics["count"] != 7 {
		t.Fatal(changed, err, response.Statistics)
	}
	for _, f := range funcs {
		if diff := cmp.Diff(string(mirtext.PrintFunc(&want)), string(mirtext.PrintFunc(f))); diff != "" {
			t.Error(diff)
		}
	}
}
