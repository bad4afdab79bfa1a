package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestACutAtAnyByteLosesOnlyTheLastResult(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	add := func(key string) (*Journal[int], int64) {
		j, err := Open[int](path)
		if err != nil || j.Add(key, len(key)) != nil || j.Close() != nil {
			t.Fatal(err)
		}
		info, _ := os.Stat(path)
		return j, info.Size()
	}
	first, short := add("a")
	_, long := add("bb")
	whole, _ := os.ReadFile(path)
	for size := short; size < long-1; size++ {
		if err := os.WriteFile(path, whole[:size], 0o666); err != nil {
			t.Fatal(err)
		}
		add("ccc")
		if j, _ := add("dddd"); fmt.Sprint(j.Earlier) != "map[a:1 ccc:3]" || j.Run != first.Run {
			t.Fatalf("cut at %d: %v of run %s, which was %s", size, j.Earlier, j.Run, first.Run)
		}
	}
}

func TestAnotherFileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes")
	for _, text := range []string{"notes", "{}\n", `{"journal": 2}` + "\n"} {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := Open[int](path)
		if after, _ := os.ReadFile(path); err == nil || string(after) != text {
			t.Errorf("%q became %q, with the error %v", text, after, err)
		}
	}
}
