package gcn

import (
	"io"
	"slices"

	"github.com/wavepipe/wavepipe/sim/internal/machine"
	"github.com/wavepipe/wavepipe/sim/internal/printf"
)

// The host's side of printing: ROCm's hostcall buffer, which HIP and Triton use, and OpenCL's printf buffer.

const (
	hostcallBase = 0x0000_7b30_0000_0000
	printfBase   = 0x0000_7b40_0000_0000
	printfBytes  = 1 << 20

	// The hostcall buffer: where its parts lie, and the fields of a packet's header.
	freeStack, readyStack, indexMask = 24, 32, 40
	doorbell, headers, payloads      = 64, 128, 4096
	packets, headerSize, payloadSize = 128, 24, 64 * 64
	activeLanes, service, control    = 8, 16, 20

	printService = 2
)

type host struct {
	calls    *machine.Region
	printed  []byte // OpenCL's buffer
	formats  []string
	messages [][]byte // by their number less one
	text     []byte
}

func (h *host) mapCalls(memory *machine.Memory) {
	data := make([]byte, payloads+packets*payloadSize)
	for i, part := range [...]uint64{headers, payloads, doorbell} {
		le.PutUint64(data[8*i:], hostcallBase+part)
	}
	// A link is an index with a tag above it. The tag keeps the first packet's from being null.
	for i := uint64(1); i < packets; i++ {
		le.PutUint64(data[headers+i*headerSize:], packets+i-1)
	}
	le.PutUint64(data[freeStack:], 2*packets-1)
	le.PutUint64(data[indexMask:], packets-1)
	h.calls = memory.Map(machine.Region{Name: "the hostcall buffer", Base: hostcallBase, Data: data})
}

func (h *host) mapPrintf(memory *machine.Memory, formats []string) {
	h.printed, h.formats = make([]byte, printfBytes), formats
	le.PutUint32(h.printed[4:], printfBytes-8)
	memory.Map(machine.Region{Name: "the printf buffer", Base: printfBase, Data: h.printed})
}

// serve answers the packets that are ready.
func (h *host) serve(w *wave) {
	data := h.calls.Data
	link := le.Uint64(data[readyStack:])
	le.PutUint64(data[readyStack:], 0)
	for n := 0; link != 0 && n < packets; n++ {
		header, payload := data[headers+link%packets*headerSize:], data[payloads+link%packets*payloadSize:]
		if id := le.Uint32(header[service:]); id != printService {
			w.fail("unsupported", "the host has no service %d: it only prints", id)
		}
		for lane := range lanesOf(le.Uint64(header[activeLanes:])) {
			h.receive(w, payload[64*lane:][:64])
		}
		le.PutUint32(header[control:], 0)
		link = le.Uint64(header)
	}
}

// receive takes a part of a message: a descriptor and up to seven words.
func (h *host) receive(w *wave, part []byte) {
	const begins, ends, lengthShift, numberShift = 1, 2, 5, 8
	descriptor := le.Uint64(part)
	if descriptor&begins != 0 {
		h.messages = append(h.messages, nil)
		descriptor = descriptor&(1<<numberShift-1)&^begins | uint64(len(h.messages))<<numberShift
	}
	i := descriptor>>numberShift - 1
	if i >= uint64(len(h.messages)) {
		w.fail("unsupported", "the host is sent part of a message that has not begun")
	}
	if h.messages[i] = append(h.messages[i], part[8:][:8*(descriptor>>lengthShift&7)]...); descriptor&ends != 0 {
		before := len(h.text)
		h.text, h.messages[i] = printf.AppendMessage(h.text, h.messages[i]), nil
		descriptor = uint64(len(h.text) - before)
	}
	le.PutUint64(part, descriptor)
}

// flush writes what the kernel has printed, even where it has failed.
func (h *host) flush(out io.Writer) error {
	if out == nil {
		return nil
	}
	for _, unfinished := range slices.DeleteFunc(h.messages, func(m []byte) bool { return m == nil }) {
		h.text = printf.AppendMessage(h.text, unfinished)
	}
	if h.printed != nil {
		h.text = printf.AppendBuffer(h.text, h.printed[8:min(8+uint64(le.Uint32(h.printed)), printfBytes)], h.formats)
	}
	if n := len(h.text); n > 0 && h.text[n-1] != '\n' { // so that what follows starts a line
		h.text = append(h.text, '\n')
	}
	_, err := out.Write(h.text)
	return err
}
