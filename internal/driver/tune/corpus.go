package tune

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/internal/driver/tune/trial"
	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/isa"
)

// item is one kernel on one chip.
type item struct {
	name, chip string
	// family is the name less any chip. The items of one family are too alike to count as separate evidence.
	family string
	kernel *trial.Kernel
}

func (it item) String() string { return it.name + " on " + cmp.Or(it.chip, "its own chip") }

// entry is a module's path and its launch file's, if there is one.
type entry struct{ name, source, launch string }

// stemOf returns a path less its extension, if that is a module's.
func stemOf(path string) (stem string, ok bool) {
	path = strings.TrimSuffix(path, ".gz")
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension), extension == ".ll" || extension == ".bc"
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// isPair reports whether the inputs are one kernel and its launch file.
func isPair(inputs []string) bool {
	if len(inputs) != 2 {
		return false
	}
	_, module := stemOf(inputs[1])
	return !module && (isFile(inputs[1]) || filepath.Ext(inputs[1]) == ".json")
}

// findEntries pairs NAME.ll with NAME.json, and a folder's only module with its launch.json.
func findEntries(root string) (entries []entry, err error) {
	var sources []string
	inFolder, withStem := map[string]int{}, map[string]int{}
	if isFile(root) {
		if _, ok := stemOf(root); !ok {
			return nil, fmt.Errorf("%s is neither a folder nor a module that ends in .ll or .bc", root)
		}
		sources = []string{root}
	} else if err := fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", filepath.Join(root, path), cmp.Or(errors.Unwrap(err), err))
		}
		hidden := path != "." && strings.HasPrefix(d.Name(), ".")
		if hidden && d.IsDir() {
			return fs.SkipDir
		}
		if _, ok := stemOf(path); ok && !d.IsDir() && !hidden {
			sources = append(sources, filepath.Join(root, path))
		}
		return nil
	}); err != nil {
		return nil, err
	}
	for _, source := range sources {
		stem, _ := stemOf(source)
		inFolder[filepath.Dir(source)]++
		withStem[stem]++
	}
	for _, source := range sources {
		stem, _ := stemOf(source)
		e, folder := entry{name: stem, source: source}, filepath.Dir(source)
		if isFile(stem + ".json") {
			e.launch = stem + ".json"
		} else if shared := filepath.Join(folder, "launch.json"); inFolder[folder] == 1 && isFile(shared) {
			e.name, e.launch = folder, shared
		}
		if withStem[stem] > 1 {
			e.name = source
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// shorten takes off the folders that all the names begin with.
func shorten(entries []entry) {
	for i := range entries {
		name, _ := filepath.Abs(entries[i].name)
		entries[i].name = filepath.ToSlash(name)
	}
	for len(entries) > 0 {
		folder, _, more := strings.Cut(entries[0].name, "/")
		if !more || slices.ContainsFunc(entries, func(e entry) bool { return !strings.HasPrefix(e.name, folder+"/") }) {
			return
		}
		for i := range entries {
			entries[i].name = entries[i].name[len(folder)+1:]
		}
	}
}

func readInput(path string) ([]byte, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return data, nil
}

func readModule(path string) ([]byte, error) {
	data, err := readInput(path)
	if err != nil || filepath.Ext(path) != ".gz" {
		return data, err
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(unpacker, textfile.MaxSize+1))
	}
	if err == nil && len(data) > textfile.MaxSize {
		err = errors.New("it is larger than the limit of 1 GiB")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return data, nil
}

// chipInName finds a chip that ends a name, as in gemm-gfx942.
func chipInName(name string) (family, chip string) {
	at := strings.LastIndex(name, "gfx")
	if at < 0 || at > 0 && !strings.ContainsRune("-_./", rune(name[at-1])) {
		return name, ""
	}
	if _, ok := isa.LookupChip(name[at:]); !ok {
		return name, ""
	}
	return name[:max(at-1, 0)], name[at:]
}

// suits reports whether a kernel that was made for one chip is to be tried on another, which may be a plugin's variant.
func suits(own, chip string) bool {
	known, ok := isa.LookupChip(chip)
	return own == "" || own == chip || strings.HasPrefix(chip, own+"-") || ok && known.RunsCodeOf(own)
}

func (o *options) entries(inputs []string) (entries []entry, err error) {
	if isPair(inputs) {
		stem, _ := stemOf(inputs[0])
		return []entry{{filepath.Base(stem), inputs[0], inputs[1]}}, nil
	}
	match, err := regexp.Compile(o.match)
	if err != nil {
		return nil, fmt.Errorf("in -match: %w", err)
	}
	for _, root := range inputs {
		found, err := findEntries(root)
		if err != nil {
			return nil, err
		} else if len(found) == 0 {
			return nil, fmt.Errorf("there is no module that ends in .ll or .bc in %s", root)
		}
		entries = append(entries, found...)
	}
	shorten(entries)
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.name, b.name) })
	entries = slices.CompactFunc(entries, func(a, b entry) bool { return a.name == b.name })
	return slices.DeleteFunc(entries, func(e entry) bool { return !match.MatchString(e.name) }), nil
}

// corpus reads every kernel, and pairs it with each chip that suits it.
func (o *options) corpus(inputs []string, log io.Writer) (items []item, err error) {
	if len(inputs) == 0 {
		return nil, errors.New("give a kernel and its launch file, or folders of those; -help lists the flags")
	}
	entries, err := o.entries(inputs)
	if err != nil {
		return nil, err
	}
	unjudged, pair := 0, isPair(inputs)
	for _, e := range entries {
		data, err := readModule(e.source)
		if err != nil {
			return nil, err
		}
		triple, own := driver.Peek(data)
		family, named := chipInName(e.name)
		chips := slices.Clone(o.chips)
		switch own = cmp.Or(own, named); {
		case len(chips) == 0 && own == "" && !pair:
			return nil, fmt.Errorf("%s names no chip; give some with -mcpu", e.source)
		case len(chips) == 0:
			chips = []string{own}
		case !pair:
			chips = slices.DeleteFunc(chips, func(chip string) bool { return !suits(own, chip) })
		}
		if len(chips) == 0 {
			continue
		}
		kernel := &trial.Kernel{Source: o.files.Add(e.source, data), Triple: triple}
		if e.launch != "" {
			if expects, err := o.files.AddLaunch(kernel, e.launch, readInput); err != nil {
				return nil, err
			} else if !expects {
				unjudged++
			}
		}
		for i, chip := range chips {
			if !slices.Contains(chips[:i], chip) {
				items = append(items, item{e.name, chip, family, kernel})
			}
		}
	}
	if len(items) == 0 {
		return nil, errors.New("no kernel is left by -match and -mcpu")
	}
	if unjudged > 0 {
		fmt.Fprintf(log, "Results are compared with those at -O0 where the launch file expects nothing (%d of %d).\n",
			unjudged, len(entries))
	}
	return items, nil
}

// onEachChip returns an item for each different chip.
func onEachChip(items []item) (some []item) {
	for _, it := range items {
		if !slices.ContainsFunc(some, func(other item) bool { return other.chip == it.chip }) {
			some = append(some, it)
		}
	}
	return some
}
