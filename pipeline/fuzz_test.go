package pipeline

import (
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

// A pipeline that is built must print as text that builds the same one.
func FuzzBuild(f *testing.F) {
	c := testCatalogue(f)
	for _, seed := range []string{
		"version 1\ndefault<O2>,replace<tidy;2>(function(tidy<no-deep;rounds=3>)),at<late>(link) # x\nset(tidy<mode=b>)",
		"module(link,function(tidy<deep=1>,guest)),point<late>,pick,machine-function(fold,unphi)",
		"preset<lean>,preset<loop>", "disable<tidy>,insert-before<pick>(guest),insert-after<pick;1>(unphi)",
		"\xff\xfel\x00i\x00n\x00k\x00\r\x00\n\x00",
		strings.Repeat("link,link,replace<link>(", 30) + strings.Repeat(")", 30),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		testenv.Bounded(t, len(text), func() {
			p, err := c.Build(Defaults{}, Source{"text", text})
			if err != nil {
				return
			}
			_ = p.Check(0, c)
			if again, err := c.Build(Defaults{}, Source{"text", p.String()}); err != nil || again.String() != p.String() {
				t.Errorf("%q reads back as %q, %v", p, again, err)
			}
		})
	})
}
