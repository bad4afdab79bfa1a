package report

import (
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	irtext "github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	mirtext "github.com/wavepipe/wavepipe/mir/text"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/test/testenv"
)

const (
	markup = "</script><b id=bold>{{data}}"
	loop   = `func @f {
bb0: succs=bb1
  %0:v2 = copy v[0:1]
  %2:s1 = copy s0
  jump
bb1: succs=bb1|bb2
  %3:v1 = v_mul_f32 %2:s1, %0:v2[1]
  branch_scc
bb2:
  return %3:v1
}`
)

func sample(t *testing.T) *Report {
	m, err := irtext.Parse("in.ll", fmt.Appendf(nil, "define void @first() { ret void }\ndefine void @%q() { ret void }", markup))
	if err != nil {
		t.Fatal(err)
	}
	r := &Report{File: markup, Times: []Time{{"select", 2}, {"fold", 1}}}
	r.Add(m.Funcs[0], nil, "input", 0)
	r.Add(m.Funcs[1], nil, "input", 0)
	for i, text := range []string{loop, loop, strings.Replace(loop, "v_mul_f32", "v_add_f32", 1)} {
		var f mir.Func
		if err := mirtext.ParseFunc("f.mir", []byte(text), &f); err != nil {
			t.Fatal(err)
		}
		r.Add(m.Funcs[1], &f, []string{"select", "idle", "fold"}[i], time.Millisecond)
	}
	return r
}

func TestPressure(t *testing.T) {
	want := charactersOf([][2]int32{{0, 0}, {1, 2}, {1, 1}, {1, 1}, {1, 1}, {1, 1}, {1, 2}, {1, 2}, {0, 1}, {0, 0}, {0, 0}})
	if got := sample(t).Functions[1].Stages[1].Code.Pressure; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// visit uses the page as a person would, and writes down what it shows.
const visit = `<script>(async () => {
  const all = selector => [...document.querySelectorAll(selector)], texts = selector => all(selector).map(e => e.textContent.trim()).join("|");
  const after = action => new Promise(resolve => { addEventListener("hashchange", resolve, {once: true}); action(); });
  const seen = [texts("h1"), texts("option"), texts("#times div")];
  await after(() => { byId("function").selectedIndex = 1; byId("function").dispatchEvent(new Event("change")); });
  await after(() => all("nav button")[2].click());
  seen.push(texts("nav .same"), texts("#summary"));
  await after(() => document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowDown", bubbles: true})));
  seen.push(texts("#summary"), texts(".removed"), texts(".added"), texts("#graph text"), all("#graph .back").length, all("polyline").length, all("#bold").length);
  const steps = difference([..."abcabba"], [..."cbabac"]), side = (skip) => steps.filter(s => s[0] !== skip).length;
  seen.push([side("+"), side("-"), side(" ")].join());
  document.body.textContent = "SEEN\n" + seen.join("\n") + "\nEND";
})()</script></body>`

func TestInChromium(t *testing.T) {
	chromium, folder := testenv.Program(t, "chromium"), t.TempDir()
	page := filepath.Join(folder, "report.html")
	if err := os.WriteFile(page, []byte(strings.Replace(string(sample(t).HTML()), "</body>", visit, 1)), 0o666); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + folder, "--virtual-time-budget=5000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	dom, err := exec.CommandContext(t.Context(), chromium, append(args, "file://"+page)...).Output()
	_, got, _ := strings.Cut(html.UnescapeString(string(dom)), "SEEN\n")
	want := strings.Join([]string{
		markup, "first|" + markup, "select2.000 ms|fold1.000 ms", "idle1.000 ms",
		"After idle: no change. Live at most: 2 vector and 1 scalar registers",
		"After fold: 1 lines added, 1 removed. Live at most: 2 vector and 1 scalar registers",
		"-   %3:v1 = v_mul_f32 %2:s1, %0:v2[1]", "2   1 +   %3:v1 = v_add_f32 %2:s1, %0:v2[1]", "bb0|bb1|bb2", "1", "2", "0", "7,6,5", "END",
	}, "\n")
	if err != nil || !strings.HasPrefix(got, want) {
		t.Errorf("%v; the page shows\n%s\nwant\n%s", err, got, want)
	}
}

func TestNumbersStay(t *testing.T) {
	var n Numbering
	for _, c := range [][2]string{{
		"define @f(%0) #0 {|  %2 = add %0, 1|  %3 = add %0, 2, !dbg !7|  br %4|4:|  %5 = mul %3, %3|  br %6|6:|  %7 = phi %5, %4|  ret %7|}",
		"define @f(%0) #_ {|  %2 = add %0, 1|  %3 = add %0, 2|  br %4|4:|  %5 = mul %3, %3|  br %6|6:|  %7 = phi %5, %4|  ret %7|}",
	}, { // an instruction goes
		"define @f(%0) {|  %2 = add %0, 2|  br %3|3:|  %4 = mul %2, %2|  br %5|5:|  %6 = phi %4, %3|  ret %6|}",
		"define @f(%0) {|  %3 = add %0, 2|  br %4|4:|  %5 = mul %3, %3|  br %6|6:|  %7 = phi %5, %4|  ret %7|}",
	}, { // one is replaced, and its user keeps its number
		"define @f(%0) {|  %2 = xor %0, 1|  %3 = or %2, 2|  br %4|4:|  %5 = mul %3, %3|  br %6|6:|  %7 = phi %5, %4|  ret %7|}",
		"define @f(%0) {|  %8 = xor %0, 1|  %9 = or %8, 2|  br %4|4:|  %5 = mul %9, %9|  br %6|6:|  %7 = phi %5, %4|  ret %7|}",
	}} {
		if got := n.Steady([]byte(strings.ReplaceAll(c[0], "|", "\n"))); strings.ReplaceAll(string(got), "\n", "|") != c[1] {
			t.Errorf("got\n%s\nwant %s", got, c[1])
		}
	}
}

func TestLastPageInChromium(t *testing.T) {
	r := sample(t)
	r.Functions[1].Outcome = &outcome{Estimate: []blockEstimate{{"bb.0", 0, 2, 8, 0}, {"bb.1", 1, 3, 40, 28}}}
	r.AddOutput(&pipeline.Extras{
		Assembly:  []byte("first: ; @first\n\ts_nop 0\nf: ; @" + markup + "\n; %bb.0:\n\ts_endpgm\n.Lfunc_end1:\n"),
		Resources: []pipeline.Resources{{Name: markup, IsEntry: true, Occupancy: 7, VGPRs: 33}},
	}, []pipeline.Remark{{Function: markup, File: "a.c", Line: 3, Pass: "emit", Message: markup}})
	got := testenv.Browse(t, r.HTML(), `
		await new Promise(resolve => { addEventListener("hashchange", resolve); location.hash = "1/99"; });
		const texts = selector => [...document.querySelectorAll(selector)].map(e => e.textContent.trim()).join("|");
		return [texts("#summary"), texts("#outcome td"), texts("#code div"), texts("#bold")].join("\n");`)
	want := "The result\n7|33|0|0|0|0|0|0|0|a.c:3|emit|" + markup + "|all||5|48|28|bb.0|0|2|8|0|bb.1|1|3|40|28\n" +
		"f: ; @" + markup + "|; %bb.0:|s_endpgm"
	if strings.TrimSpace(got) != want {
		t.Errorf("the page shows\n%s\nwant\n%s", got, want)
	}
}

// A field that the fingerprint left out would make a pass seem to have changed nothing.
func TestFingerprintSeesEveryField(t *testing.T) {
	f := new(mir.Func)
	f.Source.Places = []mir.Place{{Scope: 1, Line: 5}}
	in := f.New(mir.Copy, mir.Phys(isa.V0, 1), mir.Imm(2))
	before := fingerprintOf(f, in)
	var vary func(name string, v reflect.Value)
	vary = func(name string, v reflect.Value) {
		old := reflect.ValueOf(v.Interface())
		switch {
		case v.Kind() == reflect.Struct:
			for field, value := range v.Fields() {
				vary(name+"."+field.Name, value)
			}
			return
		case v.Kind() == reflect.Slice:
			vary(name, v.Index(1))
			return
		case name == ".Loc":
			v.SetUint(1 << 31)
		case v.CanUint():
			v.SetUint(v.Uint() + 1)
		default:
			v.SetInt(v.Int() + 1)
		}
		if fingerprintOf(f, in) == before {
			t.Errorf("%s is not in the fingerprint", name)
		}
		v.Set(old)
	}
	vary("", reflect.ValueOf(in).Elem())
}
