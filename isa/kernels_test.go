package isa

import (
	"bytes"
	"encoding/binary"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

var (
	everyKernel = flag.Bool("every-kernel", false, "compile every kernel for every chip, not a share for each")
	kernelGlob  = flag.String("kernels", "", "pattern of the IR files to compile, in place of the acceptance kernels")
)

// TestLLVMKernels takes what llc emits through the decoder, the encoder and the printer.
func TestLLVMKernels(t *testing.T) {
	testenv.LLVM(t, "llc")
	pattern := *kernelGlob
	if pattern == "" {
		pattern = testenv.Kernels("*", "kernel.ll")
	}
	files, _ := filepath.Glob(pattern)
	if len(files) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	configs := slices.Clone(otherModes[:3])
	for _, chip := range mainChips {
		configs = append(configs, config{chip: chip})
	}
	for n, c := range configs {
		t.Run(c.String(), func(t *testing.T) {
			t.Parallel()
			target, count := newTarget(t, c.chip, c.attrs), 0
			for i, file := range files {
				if *everyKernel || i%len(configs) == n {
					count += checkKernel(t, c, target, file)
				}
			}
			t.Logf("%d instructions", count)
		})
	}
}

func output(t *testing.T, input []byte, program string, args ...string) []byte {
	cmd := exec.Command(testenv.LLVM(t, program), args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%.300s", program, args, err, &stderr)
	}
	return out
}

var (
	encodedLine = regexp.MustCompile(`(?m)^\t([^;\n]*?) *(?:;.*\n *)?; encoding: \[(.*)\]`)
	dumpedLine  = regexp.MustCompile(`(?m)^\t(.*?) *// [0-9A-F]+:((?: [0-9A-F]{8})+)`)
)

func checkKernel(t *testing.T, c config, target *Target, file string) (count int) {
	triple := "-mtriple=amdgcn-amd-amdhsa"
	if target.Family == GFX6 {
		triple = "-mtriple=amdgcn-mesa-mesa3d" // HSA needs flat addressing
	}
	source, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	assembly := output(t, source, "llc", append(c.flags(), triple, "-show-mc-encoding")...)
	var msbs uint8
	for _, m := range encodedLine.FindAllStringSubmatch(string(assembly), -1) {
		var code []byte
		for number := range strings.SplitSeq(m[2], ",") {
			b, _ := strconv.ParseUint(number, 0, 8) // a byte that a fixup fills is a letter
			code = append(code, byte(b))
		}
		if text := recode(t, target, code, m[1], &msbs); text != m[1] && !strings.Contains(m[2], "A") {
			t.Errorf("llc text of %s: ours is %s", m[1], text)
		}
		count++
	}
	if target.Family < GFX8 {
		return count
	}
	object := output(t, assembly, "llvm-mc", append(c.flags(), "-triple=amdgcn-amd-amdhsa", "-filetype=obj")...)
	dump := output(t, object, "llvm-objdump", "-d", "--mcpu="+c.chip, "--mattr="+c.attrs, "-")
	for _, m := range dumpedLine.FindAllStringSubmatch(string(dump), -1) {
		var code []byte
		for word := range strings.FieldsSeq(m[2]) {
			w, _ := strconv.ParseUint(word, 16, 32)
			code = binary.LittleEndian.AppendUint32(code, uint32(w))
		}
		if text := recode(t, target, code, m[1], &msbs); !sameText(text, m[1]) {
			t.Errorf("objdump text of %s: ours is %s", m[1], text)
		}
	}
	return count
}

// recode checks that code decodes and encodes to itself, and returns its text.
func recode(t *testing.T, target *Target, code []byte, theirs string, msbs *uint8) string {
	insts, n, err := decodeAll(target, code)
	if err != nil || n != len(code) {
		t.Errorf("decode %s: %d of %d bytes, %v", theirs, n, len(code), err)
		return theirs
	}
	for i := range insts {
		insts[i].ApplyMSBs(*msbs)
	}
	if insts[0].Op == SSetVgprMsb {
		*msbs = uint8(insts[0].Args[0].Imm)
	}
	s, err := encodeAll(target, insts)
	if strings.Contains(theirs, "16") && bytes.HasSuffix(code, []byte{0xff, 0xff}) && bytes.HasSuffix(s.code, []byte{0, 0}) {
		copy(code[n-2:], "\x00\x00") // llc extends the sign of a 16-bit literal, and its assembler does not
	}
	if err != nil || !bytes.Equal(s.code, code) {
		t.Errorf("encode %s: ours %x, LLVM's %x, %v", theirs, s.code, code, err)
	}
	return s.text
}
