package llvmrules

// This file turns a listing into LLVM's machine IR. llvm-mc gives each instruction's opcode and
// operands; our own table says only which of them are results, and what is read without being named.

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/isa"
)

// renames lead from the name of an encoded instruction to the one that LLVM's passes know. All that match apply, in order.
var renames = compileRenames(`
	^(V_(DIV_FIXUP|FMA|MAD)_[FIU]16)_gfx9_gfx9$ ${1}_gfx9_e64
	(_(gfx\d+a?|vi|si|ci))+$
	^V_\w+[^I](V_\w+_(t|fake)16_\w+)$  $1
	^(S(_BUFFER)?_LOAD)_B32            ${1}_DWORD
	^(S(_BUFFER)?_LOAD)_B64            ${1}_DWORDX2
	^(S(_BUFFER)?_LOAD)_B96            ${1}_DWORDX3
	^(S(_BUFFER)?_LOAD)_B128           ${1}_DWORDX4
	^(S(_BUFFER)?_LOAD)_B256           ${1}_DWORDX8
	^(S(_BUFFER)?_LOAD)_B512           ${1}_DWORDX16
	^(SCRATCH_\w+)_VE$                 $1
	_gfx9\w\w_acd$
	_gfx9\w\w_vcd$                     _vgprcd
	_twoaddr                           _threeaddr
	^(V_SWMMAC\w+)_threeaddr           ${1}_twoaddr
	^(V_WMMA_SCALE\w+_w32)$            ${1}_threeaddr
	_DX9_ZERO_                         _LEGACY_
	^V_CVT_PK_(NORM|RTZ)_              V_CVT_PK${1}_
	^V_DOT2ACC_                        V_DOT2C_
	^V_(ADDC|SUBB|SUBBREV)_CO_         V_${1}_
	^V_ADD_CO_CI_                      V_ADDC_
	^V_SUB(REV)?_CO_CI_                V_SUBB${1}_
	^V_(ADD|SUB|SUBREV)_NC_            V_${1}_
	^V_MAD_CO_                         V_MAD_
	^(V_M(IN|AX)\d?)_NUM_(F32|F16|BF16) ${1}_$3
	^(V_(PK_M(IN|AX)|MED3|MINMAX|MAXMIN))_NUM_ ${1}_
	^V_CLZ_I32_U32                     V_FFBH_U32
	^V_CTZ_I32_B32                     V_FFBL_B32
	^V_CLS_I32                         V_FFBH_I32
	^V_(ADD_F64|MUL_F64|LSHLREV_B64)_e32$ V_${1}_pseudo_e32
	^(V_(READ|WRITE)LANE_B32)_e64$     $1
	^(V_(READ|WRITE)LANE_B32)_e32$     $1
`)

type rename struct {
	from *regexp.Regexp
	to   string
}

func compileRenames(table string) (all []rename) {
	for line := range strings.Lines(strings.TrimSpace(table)) {
		from, to, _ := strings.Cut(strings.TrimSpace(line), " ")
		all = append(all, rename{regexp.MustCompile(from), strings.TrimSpace(to)})
	}
	return all
}

var (
	// unsized are the vector operations whose names never say which encoding they have.
	unsized       = regexp.MustCompile(`_(e32|e64|sdwa|dpp8?)(_|$)|^V_(PK_|DOT\d_|(MAD|FMA)(_MIX|[AM]K_)|(READ|WRITE|READFIRST)LANE|SWAP|WMMA|SWMMAC|ACCVGPR_MOV|PERMLANE64|MOV_B64_PSEUDO)`)
	shortEncoding = regexp.MustCompile(`\d_((t|fake)16_)?(e32|sdwa|dpp8?)$`)
	symbol        = regexp.MustCompile(`("[^"]*"|[^\s,]+)@\w+(@(lo|hi))?([+-]\d+)?|\(\.LBB.*$`)
	spelledOut    = regexp.MustCompile(`(swizzle|gpr_idx)\(.*\)`) // numbers that we print by name, but do not read so
	registerTag   = regexp.MustCompile(`_(ci|vi|gfx\w+?)(_|$)`)
	mcField       = regexp.MustCompile(`<MCInst #\d+ (\w+)|<MCOperand (\w+):([^>]+)>`)
)

// An mcInst is what llvm-mc makes of one line.
type mcInst struct {
	opcode   string
	operands []string
}

// assemble returns llvm-mc's reading of each distinct instruction.
func (c chip) assemble(t *testing.T, functions []function) map[string]*mcInst {
	var lines []string
	insts := map[string]*mcInst{}
	for _, f := range functions {
		for _, line := range f.lines {
			if !isLabel(line) && insts[line] == nil {
				insts[line], lines = new(mcInst), append(lines, line)
			}
		}
	}
	input := strings.ReplaceAll(withoutSymbols(strings.Join(lines, "\n")), " .L", " L") // labels need no definition then
	var in *mcInst
	for _, field := range mcField.FindAllStringSubmatch(c.llvm(t, "llvm-mc", input, "--show-inst"), -1) {
		switch field[2] {
		case "":
			in, lines = insts[lines[0]], lines[1:]
			in.opcode = field[1]
		case "Reg":
			if strings.HasPrefix(field[3], "TTMP") { // we only read these, and LLVM's hazard pass takes them for s0
				field[3] = "SGPR_NULL"
			}
			in.operands = append(in.operands, "$"+strings.ToLower(strings.TrimSuffix(registerTag.ReplaceAllString(field[3], "_"), "_")))
		default:
			in.operands = append(in.operands, field[3])
		}
	}
	return insts
}

func withoutSymbols(text string) string {
	if !strings.ContainsAny(text, "@(") {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.Contains(line, "@") || strings.Contains(line, "(.LBB") {
			lines[i] = symbol.ReplaceAllString(line, "0x12345")
		}
	}
	return strings.Join(lines, "\n")
}

// machineIR writes each function with every instruction numbered by its line, counting from one.
func (c chip) machineIR(t *testing.T, functions []function) string {
	insts, translated := c.assemble(t, functions), map[string]string{}
	var out strings.Builder
	out.WriteString("--- |\n")
	for n, f := range functions {
		fmt.Fprintf(&out, "  define %s void @f%d() { unreachable }\n", map[bool]string{true: "amdgpu_kernel"}[f.kernel], n)
	}
	for n, f := range functions {
		fmt.Fprintf(&out, "---\nname: f%d\nmachineFunctionInfo: {isEntryFunction: %t}\nbody: |\n", n, f.kernel)
		blockAt, labels := blocksOf(f)
		for i, line := range f.lines {
			if i == 0 || blockAt[i] != blockAt[i-1] {
				fmt.Fprintf(&out, "  bb.%d:\n", blockAt[i])
			}
			if isLabel(line) {
				continue
			}
			if translated[line] == "" {
				translated[line] = c.translate(t, line, insts[line])
			}
			text, memory, _ := strings.Cut(translated[line], " ::")
			if isBranch(line) {
				text = strings.Replace(text, "TARGET", fmt.Sprintf("%%bb.%d", labels[strings.Fields(line)[1]+":"]), 1)
			}
			if _, operation, _ := strings.Cut(text, "= "); strings.Contains(cmp.Or(operation, text), " ") {
				text += ","
			}
			if c.HasOp(isa.SWaitXcnt) && strings.Contains(text, "SI_CALL") { // a jump drains xcnt, which LLVM 22 knows only of branches
				out.WriteString("    S_WAIT_XCNT 0\n")
			}
			if fmt.Fprintf(&out, "    %s debug-instr-number %d", text, i+1); memory != "" {
				out.WriteString(" ::" + memory)
			}
			out.WriteByte('\n')
		}
	}
	return out.String()
}

func isBranch(line string) bool {
	return strings.HasPrefix(line, "s_branch") || strings.HasPrefix(line, "s_cbranch")
}

func endsBlock(line string) bool {
	return isBranch(line) || strings.HasPrefix(line, "s_endpgm") || strings.HasPrefix(line, "s_setpc") || strings.HasPrefix(line, "s_set_pc")
}

// blocksOf returns the block of each line, and of each label.
func blocksOf(f function) (blockAt []int, labels map[string]int) {
	block, labels := 0, map[string]int{}
	for i, line := range f.lines {
		if i > 0 && (isLabel(line) || endsBlock(f.lines[i-1])) {
			block++
		}
		if blockAt = append(blockAt, block); isLabel(line) {
			labels[line] = block
		}
	}
	return blockAt, labels
}

func (c chip) translate(t *testing.T, line string, mc *mcInst) string {
	switch {
	case strings.HasPrefix(mc.opcode, "V_DUAL"):
		return c.translatePair(mc)
	case isBranch(line):
		condition := map[string]string{"SCC": ", implicit $scc", "VCC": ", implicit $vcc", "EXE": ", implicit $exec"}
		return pseudoName(mc.opcode) + " TARGET" + condition[strings.TrimPrefix(mc.opcode, "S_CBRANCH_")[:3]]
	case strings.HasPrefix(mc.opcode, "S_SETPC"):
		return "S_SETPC_B64_return " + mc.operands[0]
	case strings.HasPrefix(mc.opcode, "S_SWAPPC"):
		return mc.operands[0] + " = SI_CALL " + mc.operands[1] + ", 0"
	}
	var in isa.Inst
	if err := c.Parse(spelledOut.ReplaceAllString(withoutSymbols(line), "1"), &in); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	opcode, operands := c.adapt(&in, pseudoName(mc.opcode), slices.Clone(mc.operands))
	defs, unnamed := c.roles(&in, opcode)
	text := opcode + " " + strings.Join(append(operands[defs:], unnamed...), ", ")
	if defs > 0 {
		text = strings.Join(operands[:defs], ", ") + " = " + text
	}
	if in.Op.Is(isa.Flat) && !c.Has(isa.GlobalInsts) { // these mostly stand in for global instructions, and the listing does not say when
		if in.Op.Is(isa.Store) {
			return text + " :: (store (s32), addrspace 1)"
		}
		return text + " :: (load (s32), addrspace 1)"
	}
	return strings.TrimSpace(text)
}

// adapt makes up for where the operands of LLVM's passes are not those of its assembler.
func (c chip) adapt(in *isa.Inst, opcode string, operands []string) (string, []string) {
	info, last := in.Op.Info(), len(operands)-1
	for i, o := range info.Operands {
		if o.Type == isa.LaneMask && c.WaveSize == 64 && in.Args[i].Reg == isa.Null && slices.Contains(operands, "$sgpr_null") {
			operands[slices.Index(operands, "$sgpr_null")] += "64"
		}
	}
	switch {
	case info.Is(isa.Compare) && info.Is(isa.WritesExec) && c.Has(isa.NoSDstCmpx):
		opcode = strings.Replace(opcode, "_e", "_nosdst_e", 1)
	case info.Format == isa.FormatSOPK && !strings.HasPrefix(opcode, "S_CMPK") && in.Op != isa.SGetregB32: // the constant is signed
		n, _ := strconv.Atoi(operands[last])
		operands[last] = strconv.Itoa(int(int16(n)))
	case in.Op == isa.VAddCoU32 || in.Op == isa.VSubCoU32 || in.Op == isa.VSubrevCoU32:
		opcode = strings.ToUpper(in.Op.String()) + opcode[strings.LastIndexByte(opcode, '_'):]
	case in.Op == isa.VMovreldB32 || in.Op == isa.VMovrelsB32: // which register these touch is not known
		opcode = strings.Replace(strings.Replace(opcode, "MOVRELD", "MOV", 1), "MOVRELS", "MOV", 1)
	case in.Op == isa.VWritelaneB32 && operands[1][0] != '$': // LLVM's passes never give it a literal
		operands[1] = "0"
	case in.Op == isa.VDivScaleF32 || in.Op == isa.VDivScaleF64: // LLVM wants the same register where the chip wants the same value
		if operands[3] != operands[5] && operands[3] != operands[7] {
			operands[3] = operands[5]
		}
	case in.Enc == isa.SDWA && len(info.Operands) > 2: // LLVM's passes never give it a constant
		first := 2
		if info.Is(isa.Compare) && !c.Has(isa.SDWAScalar) {
			first--
		}
		for _, i := range []int{first, first + 2} {
			if operands[i][0] != '$' {
				operands[i] = "$vgpr255"
			}
		}
	case info.Is(isa.Atomic) && info.Is(isa.Buffer):
		operands = operands[:last]
	}
	switch {
	case in.Enc == isa.DPP16 && c.Has(isa.DPPRowShare):
		operands = operands[:last]
	case in.Enc == isa.SDWA && info.Is(isa.Compare) && !c.Has(isa.SDWAScalar):
		operands = slices.Insert(operands, 0, "$vcc")
	case in.Enc == isa.SDWA && !info.Is(isa.Compare) && in.Ctrl.SDWA().Unused == isa.UnusedPreserve:
		operands = append(operands, "implicit "+operands[0]+"(tied-def 0)")
	}
	return opcode, operands
}

func pseudoName(opcode string) string {
	for _, r := range renames {
		opcode = r.from.ReplaceAllString(opcode, r.to)
	}
	if strings.HasPrefix(opcode, "V_") && !unsized.MatchString(opcode) {
		opcode += "_e64"
	}
	return opcode
}

func (c chip) translatePair(mc *mcInst) string {
	operands := append(slices.Clone(mc.operands[2:]), "implicit $mode", "implicit $exec")
	if strings.Contains(mc.opcode, "CNDMASK") && !strings.Contains(mc.opcode, "_e96") {
		operands = append(operands, "implicit $vcc")
	}
	return fmt.Sprintf("%s, %s = %s %s", mc.operands[0], mc.operands[1], mc.opcode, strings.Join(operands, ", "))
}

// roles returns how many of LLVM's operands are results, and the operands that it does not list.
func (c chip) roles(in *isa.Inst, opcode string) (defs int, unnamed []string) {
	info := in.Op.Info()
	add := func(applies bool, operand string) {
		if applies {
			unnamed = append(unnamed, operand)
		}
	}
	short := shortEncoding.MatchString(opcode)
	for i, o := range info.Operands {
		isResult := i < int(info.Defs)
		switch {
		case in.Args[i].Kind == isa.None:
			add(o.Type == isa.LaneMask && short && !c.Has(isa.NoSDstCmpx), "implicit-def $vcc")
		case o.Type == isa.LaneMask && short && (!info.Is(isa.Compare) || in.Enc != isa.SDWA):
			add(isResult, "implicit-def $vcc")
			add(!isResult, "implicit $vcc")
		case isResult:
			defs++
		}
	}
	setsMode := slices.Contains([]isa.Op{isa.SSetregB32, isa.SSetregImm32B32, isa.SDenormMode, isa.SRoundMode}, in.Op)
	add(strings.HasPrefix(opcode, "S_SET_GPR_IDX"), "implicit-def $mode, implicit-def $m0, implicit $mode, implicit $m0")
	add(setsMode, "implicit-def $mode")
	add(setsMode || info.Is(isa.VALU|isa.SALU) && info.Format != isa.FormatSOPP, "implicit $mode")
	add(info.Is(isa.Async), "implicit-def $asynccnt, implicit $asynccnt")
	add(info.Is(isa.WritesSCC), "implicit-def $scc")
	add(info.Is(isa.ReadsSCC), "implicit $scc")
	add(info.Is(isa.WritesExec), "implicit-def $exec")
	add(info.Is(isa.ReadsExec|isa.VALU|isa.WritesExec) || in.Op == isa.SSendmsg, "implicit $exec")
	add(info.Is(isa.ReadsVCC), "implicit $vcc")
	add(info.Is(isa.ReadsM0|isa.LDS) || in.Flags&isa.AttrLDS != 0, "implicit $m0")
	add(info.Is(isa.Flat|isa.Scratch), "implicit $flat_scr")
	return defs, unnamed
}
