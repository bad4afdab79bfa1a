package pipeline

import (
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
)

func testCatalogue(t testing.TB) *Catalogue {
	onFunc := func(*Context, *ir.Func) error { return nil }
	onMachine := func(*Context, *mir.Func) error { return nil }
	c, err := NewCatalogue([]*Pass{
		{Name: "link", Module: func(*Context, *ir.Module) error { return nil }},
		{Name: "tidy", Func: onFunc, Options: []Option{
			{Name: "deep", Default: "true"}, {Name: "rounds", Kind: IntOption}, {Name: "mode", Kind: ChoiceOption, Choices: []string{"a", "b"}},
		}},
		{Name: "guest", Func: onFunc, At: "late"},
		{Name: "pick", Gives: mir.SSA, Select: func(*Context, *ir.Func, *mir.Func) error { return nil }},
		{Name: "fold", Needs: mir.SSA, Machine: onMachine},
		{Name: "unphi", Breaks: mir.SSA, Machine: onMachine},
	}, Presets{
		"O1": "version 1\r\n# quick\r\nlink\r\npick # then\r\n", "O2": "link,tidy,point<late>,tidy,pick,fold",
		"lean": "disable<fold>", "loop": "preset<loop>", "shallow": "default<O1>,set(tidy<no-deep>)",
	})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestBuild(t *testing.T) {
	c := testCatalogue(t)
	for _, test := range []struct{ text, preset, want string }{
		{"default", "", "link,function(tidy,guest),point<late>,function(tidy),pick,machine-function(fold)"},
		{"default<O1>", "lean", "link,pick"},
		{"default", "lean", "link,function(tidy,guest),point<late>,function(tidy),pick"},
		{"module(function(tidy<no-deep; rounds=03;mode=b>,\n tidy<deep=1>))", "", "function(tidy<no-deep;rounds=3;mode=b>,tidy)"},
		{"disable<tidy>,disable<guest>", "", "link,point<late>,disable<guest>,pick,machine-function(fold)"},
		{"replace<tidy;2>(link),set(tidy<mode=b>)", "lean", "link,function(tidy<mode=b>,guest),point<late>,link,pick"},
		{"insert-before<tidy>(guest)", "lean", "link,function(guest,tidy),point<late>,function(tidy),pick"},
		{"at<late>(link),insert-after<pick>(unphi)", "lean", "link,function(tidy,guest),link,point<late>,function(tidy),pick,machine-function(unphi)"},
		{"default", "shallow", "link,pick"},
		{"", "", ""},
	} {
		p, err := c.Build(Defaults{Preset: test.preset}, Source{"text", test.text})
		if err != nil || p.String() != test.want {
			t.Errorf("%q gives %q, %v; want %q", test.text, p, err, test.want)
		}
		if again, err := c.Build(Defaults{}, Source{"text", test.want}); err != nil || again.String() != test.want {
			t.Errorf("%q reads back as %q, %v", test.want, again, err)
		}
	}
}

func TestBuildRefuses(t *testing.T) {
	c := testCatalogue(t)
	for text, want := range map[string]string{
		"link,\n tidi":                  "text:2:2: error: unknown pass 'tidi'; did you mean 'tidy'?",
		"tidy<round=1>":                 "has no option 'round'; did you mean 'rounds'?",
		"tidy<rounds=many>":             "takes a whole number",
		"tidy<rounds>":                  "is written rounds=VALUE",
		"tidy<mode=c>":                  "is one of a, b",
		"tidy<deep":                     "is not closed",
		"function(tidy":                 "is not closed",
		"tidy)":                         "closes nothing",
		"tidy link":                     "expected ','",
		"function(link)":                "cannot be inside function",
		"version 2":                     "the newest known is 1",
		"preset<loop>":                  "includes itself",
		"preset<O9>":                    "there are O1, O2, lean, loop",
		"disable<unphi>":                "is not in the pipeline",
		"disable<tidy;3>":               "from 1 to 2",
		"at<early>(tidy)":               "the pipeline has: late",
		"fold":                          "pass 'fold' needs the property selected: run 'pick' before it",
		"pick,unphi,fold":               "'unphi' has destroyed it",
		"pick,tidy":                     "pass 'tidy' cannot run after 'pick'",
		strings.Repeat("function(", 99): "nested deeper",
		strings.Repeat("replace<tidy>(tidy,tidy),", 40): "longer than the limit",
	} {
		p, err := c.Build(Defaults{}, Source{"text", text})
		if err == nil {
			err = p.Check(0, c)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
