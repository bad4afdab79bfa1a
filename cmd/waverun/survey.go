package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/cmd/waverun/internal/hip"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/kernels"
)

// survey compiles the acceptance kernels for the GPU at hand, and runs each in a process of its own, since the
// runtime ends one whose kernel faults.
type survey struct {
	path, libraries string
	limit           time.Duration

	*command
	compiler *wavepipe.Compiler
	report   surveyReport
}

type surveyReport struct {
	Version  int         `json:"version"`
	Wavepipe string      `json:"wavepipe"`
	Device   *hip.Device `json:"device"`
	Rows     []surveyRow `json:"kernels"`
}

type surveyRow struct {
	Kernel string         `json:"kernel"`
	Level  wavepipe.Level `json:"level"`
	Mattr  string         `json:"mattr"`
	// Outcome is "right", "failed" or "skipped", and Message says why it is not the first.
	Outcome      string  `json:"outcome"`
	Message      string  `json:"message,omitempty"`
	Microseconds float64 `json:"microseconds,omitempty"`
	// Estimate is the timing model's, in microseconds on the Card that it knows for the chip.
	Estimate float64 `json:"estimated_microseconds,omitempty"`
	Card     string  `json:"estimated_for,omitempty"`
}

func (s *survey) flags(f *flags.Set) {
	f.StringVar(&s.path, "survey", "", "compile and run wavepipe's own kernels, and write a report to a `file` of JSON")
	f.StringVar(&s.libraries, "link-rocm", "auto", "for -survey, the `folder` of ROCm's device libraries")
	f.DurationVar(&s.limit, "timeout", time.Minute, "for -survey, the longest that one kernel may take")
}

func (s *survey) run(c *command, names []string) error {
	chosen := kernels.All()
	for _, name := range names {
		if !slices.ContainsFunc(chosen, func(k kernels.Kernel) bool { return k.Name == name }) {
			return fmt.Errorf("none of our kernels is named %q", name)
		}
	}
	chosen = slices.DeleteFunc(chosen, func(k kernels.Kernel) bool {
		return len(names) > 0 && !slices.Contains(names, k.Name)
	})
	device, err := hip.Open(c.library, c.device)
	if err != nil {
		return err
	}
	ways, err := waysFor(device.Target)
	if err != nil {
		return err
	}
	info, _ := debug.ReadBuildInfo()
	s.command, s.compiler = c, wavepipe.New()
	s.report = surveyReport{Version: 1, Wavepipe: cmp.Or(info, &debug.BuildInfo{}).Main.Version, Device: device}
	fmt.Printf("%s (%s), %s\n", device.Name, device.Target, device.Runtime)
	counts := map[string]int{}
	for _, k := range chosen {
		for _, options := range ways {
			row := s.try(k, options)
			s.report.Rows, counts[row.Outcome] = append(s.report.Rows, row), counts[row.Outcome]+1
			if err := s.save(); err != nil { // each time, since a kernel that hangs may take the machine along
				return err
			}
			message, _, _ := strings.Cut(row.Message, "\n")
			fmt.Printf("%-20s -%s %-17s %-7s %10.1f us  %s\n", k.Name, row.Level, row.Mattr, row.Outcome,
				row.Microseconds, message)
		}
	}
	fmt.Printf("%d right, %d failed, %d skipped. Please send us %s.\n", counts["right"], counts["failed"],
		counts["skipped"], s.path)
	if counts["failed"] > 0 {
		return fmt.Errorf("%d runs failed", counts["failed"])
	}
	return nil
}

// waysFor leaves xnack and sramecc open, so that the code loads under any setting.
func waysFor(target string) (ways []wavepipe.Options, err error) {
	name, _, _ := strings.Cut(target, ":")
	chip, known := isa.LookupChip(name)
	if !known {
		return nil, fmt.Errorf("wavepipe does not know the device's chip, %q", target)
	}
	usual := wavepipe.Options{Triple: "amdgcn-amd-amdhsa", CPU: name, FileType: wavepipe.CodeObject,
		CodeObjectVersion: 5}
	for _, usual.Level = range []wavepipe.Level{wavepipe.O0, wavepipe.O3, wavepipe.O2} {
		ways = append(ways, usual)
	}
	usual.Features = "+wavefrontsize64"
	if plain, err := isa.NewTarget(chip, ""); err == nil && plain.WaveSize == 32 {
		if _, err := isa.NewTarget(chip, usual.Features); err == nil {
			ways = append(ways, usual)
		}
	}
	return ways, nil
}

func (s *survey) save() error {
	data, err := json.MarshalIndent(s.report, "", " ")
	if err != nil {
		return err
	}
	return textfile.Write(s.path, append(data, '\n'))
}

func (s *survey) try(k kernels.Kernel, options wavepipe.Options) surveyRow {
	row := surveyRow{Kernel: k.Name, Level: options.Level, Mattr: options.Features, Outcome: "failed"}
	files, _ := fs.Sub(kernels.Files, k.Name) // the name is valid
	source, err := fs.ReadFile(files, "kernel.ll")
	if k.NeedsLibraries {
		options.LinkROCm = s.libraries
		if _, err := s.compiler.Compile(context.Background(), wavepipe.Source{}, options); err != nil {
			row.Outcome, row.Message = "skipped", err.Error()
			return row
		}
	}
	var object []byte
	if err == nil {
		object, err = s.compiler.Compile(context.Background(), wavepipe.Source{Name: k.Name, Data: source}, options)
	}
	if err == nil {
		err = s.runApart(&row, files, object)
	}
	if err != nil {
		row.Message = err.Error()
	} else {
		row.Outcome = "right"
	}
	return row
}

func (s *survey) runApart(row *surveyRow, files fs.FS, object []byte) error {
	folder, err := os.MkdirTemp("", "waverun")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	code, launch, stats := filepath.Join(folder, "kernel.hsaco"), filepath.Join(folder, "launch.json"),
		filepath.Join(folder, "stats")
	self, err := os.Executable()
	if err := cmp.Or(err, os.CopyFS(folder, files), os.WriteFile(code, object, 0o600),
		row.estimate(object, launch)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), s.limit)
	defer cancel()
	child := exec.CommandContext(ctx, self, "-hip="+s.library, fmt.Sprint("-device=", s.device),
		fmt.Sprint("-runs=", s.runs),
		"-stats-output="+stats, code, launch)
	if messages, err := child.CombinedOutput(); err != nil {
		return fmt.Errorf("%.1000s (%w)", bytes.TrimSpace(messages), cmp.Or(ctx.Err(), err))
	}
	var measured statistics
	data, err := os.ReadFile(stats)
	if err == nil {
		err = json.Unmarshal(data, &measured)
	}
	row.Microseconds = measured.Microseconds
	return err
}

// estimate also keeps off the GPU any code that the simulator finds to break a rule of the chip.
func (row *surveyRow) estimate(object []byte, launchFile string) error {
	launch, err := sim.ReadLaunch(launchFile)
	if err != nil {
		return err
	}
	program, err := sim.Load(object)
	if err != nil {
		return err
	}
	result, err := program.Run(context.Background(), launch, sim.Options{Timing: true})
	if err != nil {
		return fmt.Errorf("in the simulator: %w", err)
	}
	if t := result.Stats.Timing; t != nil {
		row.Estimate, row.Card = t.Microseconds, t.Card
	}
	return nil
}
