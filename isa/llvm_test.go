package isa

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

var (
	seedFlag     = flag.Uint64("seed", 1, "seed of the random instructions")
	variantsFlag = flag.Int("variants", 2, "random instances of each encoding of each operation, on the main chips")
)

// A config is a chip with switches, in the spelling that both we and LLVM take.
type config struct{ chip, attrs string }

func (c config) String() string { return c.chip + c.attrs }

func (c config) flags() []string { return []string{"-mcpu=" + c.chip, "-mattr=" + c.attrs} }

var mainChips = []string{
	"gfx600", "gfx700", "gfx803", "gfx900", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1200",
	"gfx1250",
}

var otherModes = []config{
	{"gfx1030", "+wavefrontsize64"}, {"gfx1100", "+wavefrontsize64"}, {"gfx1200", "+wavefrontsize64"},
	{"gfx1100", "-real-true16"}, {"gfx1200", "+real-true16"}, {"gfx1250", "+real-true16"},
}

// A sample is one instruction or one pair, with our text and bytes for it.
type sample struct {
	insts []Inst
	text  string
	code  []byte
}

func encodeAll(t *Target, insts []Inst) (s sample, err error) {
	s.insts = insts
	if len(insts) == 2 {
		s.text = string(t.AppendPairText(nil, &insts[0], &insts[1], ""))
		s.code, err = t.EncodePair(nil, &insts[0], &insts[1])
	} else {
		s.text = t.Text(&insts[0])
		s.code, err = t.Encode(nil, &insts[0])
	}
	return s, err
}

func decodeAll(t *Target, code []byte) ([]Inst, int, error) {
	insts := make([]Inst, 2)
	n, err := t.Decode(code, &insts[0])
	if err != nil || !insts[0].Enc.IsPair() {
		return insts[:1], n, err
	}
	n, err = t.DecodePair(code, &insts[0], &insts[1])
	return insts, n, err
}

func samples(t *testing.T, target *Target, variants int) []sample {
	s := sampler{rand.New(rand.NewPCG(*seedFlag, uint64(target.Mach))), target}
	var all []sample
	add := func(insts ...Inst) error {
		one, err := encodeAll(target, insts)
		if err == nil && (len(all) == 0 || all[len(all)-1].text != one.text) {
			all = append(all, one)
		}
		return err
	}
	for op := range NumOps {
		for enc := Native; enc <= E64DPP8; enc++ {
			if target.flags(op)&(hasNative<<enc) == 0 {
				continue
			}
			in := plain(target, op, enc)
			if err := add(in); err != nil {
				t.Errorf("%s: %v", target.Text(&in), err)
			}
			for range variants {
				_ = add(s.vary(in, 16))
			}
		}
	}
	for _, enc := range []Encoding{VOPD, VOPD3} {
		for x := range uint32(len(pairRows)) {
			for y := range uint32(len(pairRows)) {
				for range 4 * (variants + 1) { // most random pairs share a bank
					opX, opY := target.pairOp(x, enc), target.pairOp(y, enc)
					if target.CanLeadPair(opX, enc) && target.HasEncoding(opY, enc) {
						_ = add(s.vary(plain(target, opX, enc), 40), s.vary(plain(target, opY, enc), 40))
					}
				}
			}
		}
	}
	return all
}

// A listing is what llvm-mc printed for one line.
type listing struct {
	text string
	code []byte
}

var complaint = regexp.MustCompile(`(?m)^<stdin>:(\d+):\d+: (?:error|warning): (.*)$`)

// runMC gives llvm-mc one instruction on each line. For a line it refuses, the listing has its complaint and no code.
func runMC(t *testing.T, c config, lines []string, flags ...string) []listing {
	cmd := exec.Command(testenv.LLVM(t, "llvm-mc"), slices.Concat(c.flags(), flags, []string{"-triple=amdgcn", "-show-encoding"})...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(lines, "\n")+"\n"), &stderr
	stdout, _ := cmd.Output()
	listings := make([]listing, len(lines))
	for _, m := range complaint.FindAllStringSubmatch(stderr.String(), -1) {
		n, _ := strconv.Atoi(m[1])
		listings[n-1].text = m[2]
	}
	next := 0
	for line := range strings.Lines(string(stdout)) {
		text, list, found := strings.Cut(line, "; encoding: [")
		if !found {
			continue
		}
		for next < len(lines) && listings[next].text != "" {
			next++
		}
		if next == len(lines) {
			t.Fatalf("llvm-mc printed too many instructions: %s", line)
		}
		listings[next].text = strings.TrimSpace(text)
		for number := range strings.SplitSeq(strings.Trim(list, "]\n"), ",") {
			b, _ := strconv.ParseUint(number, 0, 8)
			listings[next].code = append(listings[next].code, byte(b))
		}
	}
	return listings
}

var (
	opSelText    = regexp.MustCompile(` op_sel:\[[01,]*\]`)
	misplacedBar = regexp.MustCompile(`(, vcc(?:_lo)?)\|`)
	wideLiteral  = regexp.MustCompile(`lit64\((\w+)\)`)
	nullOffset   = regexp.MustCompile(`^(s_(?:buffer_)?load\S* \S+ \S+) null\b`)
)

// sameText reports whether the disassembler's text is ours, but for what it spells otherwise than llc.
func sameText(ours, theirs string) bool {
	if ours == theirs {
		return true
	}
	if strings.Contains(ours, ".h") && !strings.Contains(ours, "op_sel") {
		theirs = opSelText.ReplaceAllString(theirs, "")
	}
	theirs = strings.Replace(theirs, "  ", " ", 1) // after the mnemonic of a sample
	theirs = misplacedBar.ReplaceAllString(theirs, "|$1")
	if strings.HasPrefix(ours, "s_cmp_") && strings.Contains(ours, "_f16") {
		for i, name := range inlineText {
			theirs = strings.ReplaceAll(theirs, fmt.Sprintf("%#x", inlineF16[i]), name)
		}
	}
	if !strings.Contains(ours, "lit64") {
		theirs = wideLiteral.ReplaceAllString(theirs, "$1")
	}
	theirs = nullOffset.ReplaceAllString(theirs, "$1 0x0")
	theirs = strings.Replace(theirs, "s_barrier_wait 0xffff", "s_barrier_wait -1", 1)
	return ours == theirs || strings.Replace(ours, " offset:0x0", "", 1) == theirs
}

func TestRowsAgainstLLVM(t *testing.T) {
	testenv.LLVM(t, "llvm-mc")
	configs := slices.Clone(otherModes)
	for _, name := range ChipNames()[1:] {
		configs = append(configs, config{chip: name})
	}
	for _, c := range configs {
		t.Run(c.String(), func(t *testing.T) {
			t.Parallel()
			target, variants := newTarget(t, c.chip, c.attrs), 0
			if slices.Contains(mainChips, c.chip) || c.chip == "gfx908" || c.chip == "gfx1150" {
				variants = *variantsFlag
			}
			all := samples(t, target, variants)
			checkRoundTrip(t, target, all)
			checkAssembly(t, c, target, all)
			if target.Family >= GFX8 { // LLVM cannot disassemble older code
				checkDisassembly(t, c, all)
			}
			checkMissingRows(t, c, target, all)
		})
	}
}

func checkRoundTrip(t *testing.T, target *Target, all []sample) {
	for _, s := range all {
		insts, n, err := decodeAll(target, s.code)
		if err != nil || n != len(s.code) || !slices.Equal(insts, s.insts) {
			t.Errorf("decode %s: got %s, %d bytes, %v", s.text, target.Text(&insts[0]), n, err)
		}
		if len(s.insts) == 1 && target.Size(&s.insts[0]) != len(s.code) {
			t.Errorf("size of %s: got %d, want %d", s.text, target.Size(&s.insts[0]), len(s.code))
		}
	}
}

func checkAssembly(t *testing.T, c config, target *Target, all []sample) {
	lines := make([]string, len(all))
	for i, s := range all {
		lines[i] = s.text
	}
	for i, l := range runMC(t, c, lines) {
		if l.code == nil {
			t.Errorf("refused %s: %s", lines[i], l.text)
		} else if !bytes.Equal(l.code, all[i].code) && !isShorterSpelling(target, l.code, all[i]) {
			t.Errorf("bytes of %s: ours %x, LLVM's %x", lines[i], all[i].code, l.code)
		}
	}
}

// isShorterSpelling reports whether the sample's text also describes a shorter encoding, which the assembler chose.
func isShorterSpelling(target *Target, code []byte, s sample) bool {
	insts, _, err := decodeAll(target, code)
	if err != nil || insts[0].Enc == s.insts[0].Enc {
		return false
	}
	other, err := encodeAll(target, insts)
	return err == nil && other.text == s.text && len(code) <= len(s.code)
}

func checkDisassembly(t *testing.T, c config, all []sample) {
	lines := make([]string, len(all))
	for i, s := range all {
		lines[i] = fmt.Sprintf("[% #x]", s.code)
	}
	for i, l := range runMC(t, c, lines, "-disassemble") {
		if in := all[i].insts[0]; in.Enc == E64DPP16 && in.Op.Is(TiedDst) && in.Op.Info().Format != FormatVOP2 {
			continue // the disassembler garbles the DPP controls of these
		}
		if in := all[i].insts[0]; in.Op.Is(Image) && in.Ctrl&(TFE|LWE) == LWE {
			continue // it counts a dword of status that the assembler refuses
		}
		if in := all[i].insts[0]; in.Op.Is(Sampler) && !strings.Contains(l.text, " dim:") && strings.Contains(in.Op.String(), "d") {
			continue // nothing says how long an address with gradients is, and it guesses less than there can be
		}
		if !sameText(all[i].text, l.text) {
			t.Errorf("text of %s: LLVM's is %s", all[i].text, l.text)
		}
	}
}

// checkMissingRows spells each row that the chip lacks as other chips do. LLVM must refuse it,
// or take it as an alias of a row that the chip has.
func checkMissingRows(t *testing.T, c config, target *Target, all []sample) {
	have := map[string]bool{}
	for _, s := range all {
		have[strings.Fields(s.text)[0]] = true
	}
	var lines []string
	other := newTarget(t, c.chip, c.attrs)
	for op := range NumOps {
		if target.HasOp(op) {
			continue
		}
		for i := range forms[op] {
			other.forms[op] = &forms[op][i]
			in := plain(other, op, Native)
			lines = append(lines, other.Text(&in))
		}
	}
	for i, l := range runMC(t, c, lines) {
		if l.code != nil && !have[strings.Fields(l.text)[0]] {
			t.Errorf("missing %s: LLVM takes it", lines[i])
		}
	}
}
