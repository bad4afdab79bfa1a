package timing

import "strings"

// Each figure has its source beside it: M is a published measurement, S is from AMD's documents, and U is unsure, being
// a compiler's model or an inference. The letters after that name the source, which docs/timing.md lists.
// A chip starts as the one before it, and keeps the figures that it does not set.

const (
	kib = 1 << 10
	mib = 1 << 20
)

// ChipNamed returns the model of a chip. One that has no table of its own is taken for its nearest relative.
func ChipNamed(name string) Chip {
	for _, row := range [...]struct {
		prefix string
		chip   func() Chip
	}{
		{"gfx908", gfx908}, {"gfx90a", gfx90a}, {"gfx94", gfx942}, {"gfx9-4", gfx942}, {"gfx95", gfx950}, {"gfx906", gfx906}, {"gfx9", gfx900},
		{"gfx8", gfx803}, {"gfx101", gfx1010}, {"gfx10-1", gfx1010},
		{"gfx10", gfx1030}, {"gfx1100", gfx1100}, {"gfx1101", gfx1100}, {"gfx1151", gfx1100},
		{"gfx11", gfx1102}, {"gfx125", gfx1250}, {"gfx1200", gfx1200}, {"gfx12", gfx1201},
	} {
		if strings.HasPrefix(name, row.prefix) {
			return row.chip()
		}
	}
	return gfx600()
}

// runs returns groups of so many neighbouring lanes.
func runs(banks uint32, lanes int) Banking {
	b := Banking{Banks: banks}
	for first := 0; first < 64; first += lanes {
		b.Groups = append(b.Groups, ^uint64(0)>>(64-lanes)<<first)
	}
	return b
}

// halves returns groups of the lower 32 lanes, and the same of the upper.
func halves(banks uint32, groups ...uint64) Banking {
	for _, g := range groups {
		groups = append(groups, g<<32)
	}
	return Banking{banks, groups}
}

func crossedQuads() Banking { return halves(32, 0x00f0000f, 0x000f00f0, 0xf0000f00, 0x0f00f000) }

func gfx900() Chip {
	return Chip{
		Card: "Instinct MI25", Units: 64, GHz: 1.5, // S RS
		SIMDs: 4, Waves: 10, Lanes: 64, // S RP
		VGPRs: 256, VGPRStep: 4, SGPRs: 800, SGPRStep: 4, LDSBytes: 64 * kib, LDSStep: 512, // U LL
		Issue: Issue{
			Interval:  4,                                    // S RP
			WriteExec: 4, Branch: 4, Taken: 16, Barrier: 16, // U
			Launch: 100, UnitsPerWave: 32, // U
		},
		ALU: [aluClasses]Rate{
			Simple: {Busy: 4}, Float: {Busy: 4}, PackedFloat: {Busy: 4}, // S KG
			Trans: {Busy: 16}, Multiply: {Busy: 16}, Wide: {Busy: 8}, // U AC
			DoubleAdd: {Busy: 32}, Double: {Busy: 64}, DoubleTrans: {Busy: 64}, // U AC
			ScalarALU: {Busy: 4}, ScalarMultiply: {Busy: 4}, // U AC
		},
		LDS: LDSRules{
			Reads:         [4]Banking{runs(32, 32), runs(32, 16), crossedQuads(), crossedQuads()}, // M KG, of gfx942
			Writes:        [4]Banking{runs(32, 32), runs(32, 16), runs(32, 8), runs(32, 8)},       // S KG, of gfx942
			PortBytes:     64,                                                                     // S RP
			Latency:       48,                                                                     // M PH, of gfx942
			PermuteCycles: 2, SameWord: 2, FloatAdd: 3.85,                                         // M R4 and BQ, of gfx1201; slow here too by S OL
			Outstanding: 15, // S ISA
		},
		Vector: VectorRules{
			Level: Level{Name: "first cache", Bytes: 16 * kib, Line: 64, Latency: 124, Bandwidth: 64}, // S RS; M GB, of gfx90a
			Quads: true, Least: 4,                                                                     // M GB, of gfx90a
			Queue: 64, InFlight: 16 * kib, Atomic: 2, PartialWrite: 1, // U
		},
		Scalar: Level{Bytes: 16 * kib, Line: 64, Latency: 40}, // S RS; latency U
		Code:   Level{Bytes: 32 * kib, Line: 64, Latency: 80}, // S RS; latency U
		Levels: []Level{
			{Name: "L2", Bytes: 4 * mib, Line: 64, Latency: 250, Bandwidth: 1024}, // S RS; the rest U
			{Name: "memory", Latency: 550, Bandwidth: 270},                        // U: 400 GB/s
		},
	}
}

func gfx600() Chip {
	c := gfx900()
	c.Card, c.Units, c.GHz = "Radeon HD 7970", 32, 0.925 // U
	c.SGPRs, c.SGPRStep, c.LDSStep = 512, 8, 256         // U LL
	c.Levels = []Level{
		{Name: "L2", Bytes: 768 * kib, Line: 64, Latency: 250, Bandwidth: 768}, // U
		{Name: "memory", Latency: 450, Bandwidth: 240},                         // U: 220 GB/s
	}
	return c
}

func gfx803() Chip {
	c := gfx900()
	c.Card, c.GHz, c.Levels[0].Bytes, c.Levels[1].Bandwidth = "Radeon R9 Fury X", 1.05, 2*mib, 380 // U
	return c
}

func gfx906() Chip {
	c := gfx900()
	c.Card, c.Units, c.GHz, c.Levels[1].Bandwidth = "Instinct MI50", 60, 1.725, 480 // S RS; 830 GB/s U
	c.ALU[DoubleAdd].Busy, c.ALU[Double].Busy, c.ALU[DoubleTrans].Busy = 8, 8, 32   // U LL
	return c
}

// firstMatrix is the matrix unit of gfx908 and gfx90a. S MC
func firstMatrix(s Shape) MatrixRate {
	if s.Bits == 64 {
		cycles := choose(s.Size == 4, 16.0, 32)
		return MatrixRate{cycles, cycles}
	}
	return MatrixRate{2 * float64(s.Size), 4}
}

func gfx908() Chip {
	c := gfx906()
	c.Card, c.Units, c.GHz, c.Matrix = "Instinct MI100", 120, 1.5, firstMatrix // S RS
	c.Levels = []Level{
		{Name: "L2", Bytes: 8 * mib, Line: 64, Latency: 250, Bandwidth: 2048}, // S RS; the rest U
		{Name: "memory", Latency: 600, Bandwidth: 660},                        // U: 1 TB/s
	}
	return c
}

func gfx90a() Chip {
	c := gfx908()
	c.Card, c.Units, c.GHz = "Instinct MI210", 104, 1.7                        // S RS
	c.Waves, c.VGPRs, c.VGPRStep = 8, 512, 8                                   // S RP
	c.ALU[DoubleAdd].Busy, c.ALU[Double].Busy = 4, 4                           // S WP
	c.ALU[Multiply].Busy, c.ALU[Wide].Busy, c.ALU[DoubleTrans].Busy = 4, 4, 16 // U LL
	c.Levels = []Level{
		// Its lines have 128 bytes, but are taken to be filled by halves: whole ones would need more than the peak bandwidth in HT.
		{Name: "L2", Bytes: 8 * mib, Line: 64, Latency: 250, Bandwidth: 2760}, // S WP; M GB: 4.7 TB/s
		{Name: "memory", Latency: 640, Bandwidth: 812},                        // M GB: 585 to 690, 1.38 TB/s
	}
	c.Vector.Unhashed, c.Levels[0].Unhashed = true, true // U, from HT: rows a power of two apart are slow here, and not on gfx942
	return c
}

// thirdMatrix is the matrix unit of gfx942. S MC
func thirdMatrix(s Shape) MatrixRate {
	rate := firstMatrix(s)
	if s.Bits == 32 {
		rate.Closed = rate.Busy
	} else if s.Bits < 32 && s.Blocks == 1 {
		rate.Busy /= 2
	}
	return rate
}

func gfx942() Chip {
	c := gfx90a()
	c.Card, c.Units, c.GHz, c.Matrix = "Instinct MI300X", 304, 2.1, thirdMatrix // S RS
	c.Vector.Bytes, c.Vector.Line, c.Vector.Latency = 32*kib, 128, 116          // S KG; M GB
	c.Vector.InFlight, c.Vector.AtomicsAtLast = 32*kib, true                    // U GT; S ISA
	c.Vector.Unhashed = false                                                   // U
	c.Code.Bytes = 64 * kib                                                     // S RS
	c.Levels = []Level{
		{Name: "L2", Bytes: 4 * mib, Line: 128, SharedBy: 38, Latency: 213, Bandwidth: 1610}, // S WP; M GB: 27 TB/s
		{Name: "last cache", Bytes: 256 * mib, Line: 128, Latency: 457, Bandwidth: 5600},     // S RS; M GB; 12 TB/s U
		{Name: "memory", Latency: 880, Bandwidth: 1860},                                      // M GB: 3.9 TB/s
	}
	return c
}

// fourthMatrix is the matrix unit of gfx950. S ISA; the closed cycles U GT
func fourthMatrix(s Shape) MatrixRate {
	rate := thirdMatrix(s)
	if s.Bits == 64 || s.Size*s.Depth == 2048 && s.Bits == 8 {
		rate.Busy *= 2
	}
	rate.Closed = choose(s.Bits == 64, rate.Busy, 8)
	return rate
}

func gfx950() Chip {
	c := gfx942()
	c.Card, c.Units, c.GHz, c.Matrix = "Instinct MI355X", 256, 2.4, fourthMatrix                             // S RS
	c.LDSBytes, c.LDSStep, c.ALU[Trans].Busy = 160*kib, 1280, 8                                              // S WP
	c.LDS.Reads = [4]Banking{runs(64, 64), runs(64, 32), crossedQuads(), halves(64, 0x0ff0f00f, 0xf00f0ff0)} // M KG, HK
	c.LDS.Writes[0], c.LDS.PortBytes = runs(64, 64), 128                                                     // M HK, GT
	c.Levels[0].SharedBy, c.Levels[2].Bandwidth = 32, 2500                                                   // S WP; 6 TB/s U, as gfx942's share of its peak
	return c
}

func gfx1030() Chip {
	c := gfx900()
	c.Card, c.Units, c.GHz = "Radeon RX 6900 XT", 80, 2.56 // S RS; M GB
	c.SIMDs, c.Waves, c.Lanes, c.Paired = 2, 16, 32, true  // S ISA
	c.VGPRs, c.VGPRStep, c.SGPRs = 1024, 16, 0             // U LL
	c.Issue = Issue{
		Interval: 1, Scoreboard: true, TransUnit: true, // S ISA
		BankRepeat: 1, BankChange: 2, // U
		VectorToScalar: 10, WriteExec: 4, Branch: 9, Taken: 15, Barrier: 27, PairedBarrier: 94, // M R4, of gfx1201
		Launch: 100, UnitsPerWave: 16, // U
	}
	c.ALU = [aluClasses]Rate{
		Simple: {1, 5}, Float: {1, 5}, PackedFloat: {1, 5}, Trans: {4, 10}, Multiply: {4, 8}, Wide: {2, 6}, // U AC
		DoubleAdd: {16, 22}, Double: {16, 22}, DoubleTrans: {16, 24}, // U AC
		ScalarALU: {1, 2}, ScalarMultiply: {2, 3}, ScalarFloat: {1.2, 4}, // U AC; M R4, of gfx1201
	}
	c.LDS.PortBytes, c.LDS.Latency, c.LDS.PermuteCycles, c.LDS.Outstanding = 0, 43, 3, 63 // M R4, of gfx1201
	c.LDS.LeastRead, c.LDS.LeastWrite = [4]uint32{1, 2, 4, 4}, [4]uint32{2, 3, 5, 5}      // M R4, of gfx1201, but for b128 reads
	c.Vector = VectorRules{
		Level: Level{Name: "first cache", Bytes: 16 * kib, Line: 128, Latency: 72, Bandwidth: 128}, // S RS; M GB
		Least: 1.3, InFlight: 12 * kib, PartialWrite: 2.25,                                         // M R4, of gfx1201: one unit streams 70 GB/s
		Queue: 32, Atomic: 2, // U
	}
	c.Scalar.Latency = 36 // M R4, of gfx1201
	c.Levels = []Level{
		{Name: "middle cache", Bytes: 128 * kib, Line: 128, SharedBy: 10, Latency: 123, Bandwidth: 512, ReadOnly: true}, // S RS; M GB; bandwidth U
		{Name: "L2", Bytes: 4 * mib, Line: 128, Latency: 221, Bandwidth: 1840},                                          // S RS; M GB: 4.7 TB/s
		{Name: "last cache", Bytes: 128 * mib, Line: 128, Latency: 423, Bandwidth: 760},                                 // S RS; M GB: 1.95 TB/s
		{Name: "memory", Latency: 620, Bandwidth: 195},                                                                  // latency U; M GB: 0.5 TB/s
	}
	return c
}

func gfx1010() Chip {
	c := gfx1030().Resized(40)
	c.Card, c.GHz, c.Waves, c.VGPRStep = "Radeon RX 5700 XT", 1.9, 20, 8 // U LL
	c.Levels = []Level{
		c.Levels[0],
		{Name: "L2", Bytes: 4 * mib, Line: 128, Latency: 221, Bandwidth: 1024}, // U
		{Name: "memory", Latency: 480, Bandwidth: 215},                         // U: 410 GB/s
	}
	return c
}

func gfx1100() Chip {
	c := gfx1030()
	c.Card, c.Units, c.GHz, c.VGPRs, c.VGPRStep = "Radeon RX 7900 XTX", 96, 2.5, 1536, 24          // S RS, SV
	c.Issue.DelayALU, c.Issue.OnePass64 = true, true                                               // S ISA
	c.Issue.PairLiteral, c.Issue.ScalarWait = 1.23, 6                                              // M R4, of gfx1201
	c.Issue.BankRepeat, c.Issue.BankChange, c.Issue.BankPair = 1.5, 5, 2.5                         // M R4, of gfx1201
	c.ALU[DoubleAdd], c.ALU[Double], c.ALU[DoubleTrans] = Rate{32, 38}, Rate{32, 38}, Rate{32, 40} // U LL
	c.Matrix = func(s Shape) MatrixRate {                                                          // S MC; M R3
		cycles := choose(s.Bits == 4, 16.0, 32)
		return MatrixRate{cycles, cycles}
	}
	c.Vector.Bytes = 32 * kib // S RS
	c.Levels = []Level{
		{Name: "middle cache", Bytes: 256 * kib, Line: 128, SharedBy: 8, Latency: 123, Bandwidth: 512, ReadOnly: true}, // S RS; the rest U
		{Name: "L2", Bytes: 6 * mib, Line: 128, Latency: 221, Bandwidth: 2760},                                         // S RS; the rest U, from gfx1030
		{Name: "last cache", Bytes: 96 * mib, Line: 128, Latency: 375, Bandwidth: 1100},                                // S RS; M CC: 150 ns; bandwidth U
		{Name: "memory", Latency: 600, Bandwidth: 362},                                                                 // latency U; M R3: 94% of 0.96 TB/s
	}
	return c
}

func gfx1102() Chip {
	c := gfx1100().Resized(32)
	c.Card, c.VGPRs, c.VGPRStep = "Radeon RX 7600", 1024, 16 // S RS; U LL
	return c
}

func gfx1201() Chip {
	c := gfx1100()
	c.Card, c.Units, c.GHz = "Radeon RX 9070 XT", 64, 2.97 // M R4
	c.LDS.Reads, c.LDS.LeastRead[3] = c.LDS.Writes, 6      // M KG, R4
	c.LDS.OnePath = true                                   // M R4
	c.Vector.Latency = 80                                  // M R4
	c.Matrix = func(s Shape) MatrixRate {                  // S MC
		cycles := choose(s.Bits == 16, 16.0, 8)
		return MatrixRate{cycles, cycles}
	}
	c.Levels = []Level{
		{Name: "L2", Bytes: 8 * mib, Line: 128, Latency: 240, Bandwidth: 2850},         // M R4: 8.5 TB/s
		{Name: "last cache", Bytes: 64 * mib, Line: 128, Latency: 430, Bandwidth: 675}, // M R4: 2 TB/s
		{Name: "memory", Latency: 515, Bandwidth: 213},                                 // M R4: 633 GB/s
	}
	return c
}

func gfx1200() Chip {
	c := gfx1201().Resized(32) // U: the same core with half the units
	c.Card = "Radeon RX 9060 XT"
	return c
}

// gfx1250 has no published measurement. Its core is taken for gfx1201's, and its memory for a faster gfx950's.
func gfx1250() Chip {
	c := gfx1201()
	c.Card, c.Units, c.GHz = "CDNA 5", 256, 2.4                                      // U
	c.SIMDs, c.Paired, c.VGPRs, c.VGPRStep = 4, false, 1024, 16                      // S ISA
	c.LDSBytes, c.LDSStep = 320*kib, 2048                                            // S ISA
	c.LDS.Reads = [4]Banking{runs(64, 32), runs(64, 32), runs(64, 16), runs(64, 16)} // U
	c.LDS.Writes, c.LDS.LeastRead, c.LDS.LeastWrite = c.LDS.Reads, [4]uint32{}, [4]uint32{}
	c.ALU[Trans], c.ALU[Multiply], c.ALU[Wide] = Rate{2, 8}, Rate{1, 5}, Rate{1, 5} // S ISA; U
	c.Matrix = func(s Shape) MatrixRate {                                           // U LL
		return MatrixRate{choose(s.Bits == 32, 16.0, max(float64(s.Depth*s.Bits)/128, 8)), 4}
	}
	c.Vector.Bytes, c.Vector.Bandwidth, c.Vector.InFlight = 64*kib, 256, 64*kib // U
	c.Code.Bytes = 64 * kib                                                     // U
	c.Levels = []Level{
		{Name: "L2", Bytes: 192 * mib, Line: 128, Latency: 350, Bandwidth: 16000}, // U
		{Name: "memory", Latency: 880, Bandwidth: 6000},                           // U
	}
	return c
}

func choose[T int | uint8 | uint32 | ticks | float64](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
