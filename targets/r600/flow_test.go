package r600_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/sim"
)

// A maze is a kernel whose blocks jump anywhere, so it has nested, many-exit and irreducible loops.
// Each block changes three variables, a private array and the work-item's part of LDS and of the output.
type maze struct {
	rooms []room
	cells uint32 // of the array
}

type room struct {
	a, b, c int
	factor  uint32
	memory  int
	targets []int // the last index is the exit
}

const mazeItems, mazeFuel = 70, 40

func newMaze(r *rand.Rand) maze {
	m := maze{rooms: make([]room, 2+r.IntN(14)), cells: []uint32{4, 4, 130, 250}[r.IntN(4)]}
	for i := range m.rooms {
		p := r.Perm(3)
		m.rooms[i] = room{a: p[0], b: p[1], c: p[2], factor: r.Uint32() | 1, memory: r.IntN(7)}
		for range 1 + r.IntN(3) {
			target := i + 1 + r.IntN(min(len(m.rooms)-i, 4))
			if len(m.rooms[i].targets) > 0 && r.IntN(3) == 0 {
				target = r.IntN(i + 1)
			}
			m.rooms[i].targets = append(m.rooms[i].targets, target)
		}
	}
	return m
}

func (m maze) source() string {
	text := fmt.Sprintf(`@lds = addrspace(3) global [%d x i32] poison
declare i32 @llvm.r600.read.tidig.x()
define amdgpu_kernel void @maze(ptr addrspace(1) %%out) {
  %%array = alloca [%d x i32], align 4, addrspace(5)
  %%id = call i32 @llvm.r600.read.tidig.x()
  %%shared = getelementptr i32, ptr addrspace(3) @lds, i32 %%id
  %%mine = getelementptr i32, ptr addrspace(1) %%out, i32 %%id
  store i32 0, ptr addrspace(3) %%shared
  call void @llvm.memset.p5.i32(ptr addrspace(5) align 4 %%array, i8 0, i32 %d, i1 false)
`, mazeItems, m.cells, 4*m.cells)
	for _, name := range []string{"v0", "v1", "v2", "fuel"} {
		text += fmt.Sprintf("%%%s = alloca i32, addrspace(5)\nstore i32 %%id, ptr addrspace(5) %%%[1]s\n", name)
	}
	text += "br label %b0\n"
	for i, r := range m.rooms {
		body := fmt.Sprintf(`b%d:
  #a = load i32, ptr addrspace(5) %%v%d
  #b = load i32, ptr addrspace(5) %%v%d
  #m = mul i32 #a, %d
  #x = add i32 #m, %[1]d
  #h = lshr i32 #x, 9
  #i = urem i32 #h, %[5]d
  #cell = getelementptr i32, ptr addrspace(5) %%array, i32 #i
  #byte = getelementptr i8, ptr addrspace(5) %%array, i32 #i
`, i, r.a, r.b, int32(r.factor), m.cells)
		switch r.memory {
		case 0, 1, 2:
			place := []string{"ptr addrspace(5) #cell", "ptr addrspace(3) %shared", "ptr addrspace(1) %mine"}[r.memory]
			body += fmt.Sprintf("#old = load i32, %s\nstore i32 #x, %[1]s\n#y = xor i32 #old, #h\n", place)
		case 3:
			body += "#t = trunc i32 #h to i8\nstore i8 #t, ptr addrspace(5) #byte\n#y = add i32 #x, 0\n"
		case 4:
			body += "#old = atomicrmw add ptr addrspace(3) %shared, i32 #h monotonic\n#y = xor i32 #old, #x\n"
		default:
			body += "#y = xor i32 #x, #h\n"
		}
		// The copies go round in a circle, and a lane that is out of fuel takes the first target, which lies ahead.
		body += fmt.Sprintf(`store i32 #b, ptr addrspace(5) %%v%d
  store i32 #a, ptr addrspace(5) %%v%d
  store i32 #y, ptr addrspace(5) %%v%d
  #f = load i32, ptr addrspace(5) %%fuel
  #g = add i32 #f, 1
  store i32 #g, ptr addrspace(5) %%fuel
  #spent = sub i32 #f, %%id
  #dry = icmp ugt i32 #spent, %d
  #r = urem i32 #h, %d
  #way = select i1 #dry, i32 0, i32 #r
  switch i32 #way, label %%b%d [`, r.a, r.b, r.c, mazeFuel, len(r.targets), r.targets[0])
		for n, target := range r.targets[1:] {
			body += fmt.Sprintf(" i32 %d, label %%b%d", n+1, target)
		}
		text += strings.ReplaceAll(body, "#", fmt.Sprintf("%%r%d.", i)) + " ]\n"
	}
	return text + fmt.Sprintf(`b%d:
  %%x = load i32, ptr addrspace(5) %%v0
  %%y = load i32, ptr addrspace(5) %%v1
  %%z = load i32, ptr addrspace(5) %%v2
  %%s = sub i32 %%x, %%y
  %%t = xor i32 %%s, %%z
  store i32 %%t, ptr addrspace(1) %%mine
  ret void
}`, len(m.rooms))
}

func (m maze) walk(id uint32) uint32 {
	v, array := [3]uint32{id, id, id}, make([]uint32, m.cells)
	var shared, mine uint32
	for at, spent := 0, 0; at < len(m.rooms); spent++ {
		r := m.rooms[at]
		x := v[r.a]*r.factor + uint32(at)
		h := x >> 9
		i, y := h%m.cells, x^h
		switch r.memory {
		case 0, 1, 2:
			place := []*uint32{&array[i], &shared, &mine}[r.memory]
			y, *place = *place^h, x
		case 3:
			y, array[i/4] = x, array[i/4]&^(255<<(i%4*8))|h&255<<(i%4*8)
		case 4:
			y, shared = shared^x, shared+h
		}
		v[r.a], v[r.b], v[r.c] = v[r.b], v[r.a], y
		if at = r.targets[int(h)%len(r.targets)]; spent > mazeFuel {
			at = r.targets[0]
		}
	}
	return (v[0] - v[1]) ^ v[2]
}

func TestRandomControlFlow(t *testing.T) {
	for seed := range uint64(250) {
		r := rand.New(rand.NewPCG(seed, 0))
		m := newMaze(r)
		options := wavepipe.Options{CPU: []string{"cypress", "cedar", "juniper", "redwood", "sumo"}[r.IntN(5)],
			Level: []wavepipe.Level{wavepipe.O0, wavepipe.O2, wavepipe.O2, wavepipe.O3}[r.IntN(4)]}
		program, err := load(t, m.source(), options)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		want := make([]uint32, mazeItems)
		launch := sim.Launch{Kernel: "maze", Grid: []int{mazeItems}, Block: []int{mazeItems}, Args: []sim.Arg{sim.Buffer(want)}}
		result, err := program.Run(t.Context(), &launch, sim.Options{})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for id := range want {
			want[id] = m.walk(uint32(id))
		}
		if got := sim.Elements[uint32](result.Buffers[0]); !slices.Equal(got, want) {
			t.Fatalf("seed %d gives %x, want %x", seed, got, want)
		}
	}
}
