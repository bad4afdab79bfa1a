package sim_test

import (
	"testing"

	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/testenv"
)

// A launch that is read must be fit to check a result against.
func FuzzParseLaunch(f *testing.F) {
	f.Add([]byte(launchText))
	f.Add([]byte(`{"kernel":"k","grid":[1],"block":[1],"args":[{"type":"bf16","data":["nan",1e-3,"-inf"],"expect":[0,1,2],"abs":1}]}`))
	f.Add([]byte("\xff\xfe{\x00}\x00"))
	f.Fuzz(func(t *testing.T, text []byte) {
		testenv.Allocates(t, 1<<30+64<<20, func() { // a launch may ask for 1 GiB of buffers
			launch, err := sim.ParseLaunch(text, readSample)
			if err != nil {
				return
			}
			var result sim.Result
			for _, arg := range launch.Args {
				result.Buffers = append(result.Buffers, arg.Data)
			}
			_ = launch.Check(&result)
		})
	})
}
