package instrument

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"
)

type statisticRow struct {
	Pass  string `json:"pass"`
	Name  string `json:"name"`
	Value int    `json:"value"`
}

type timeRow struct {
	Pass    string  `json:"pass"`
	Seconds float64 `json:"seconds"`
}

// summary has a nil list for what was not asked for.
type summary struct {
	Version    int            `json:"version"`
	Statistics []statisticRow `json:"statistics,omitzero"`
	Times      []timeRow      `json:"times,omitzero"`
}

// Summary returns the statistics and the times, as far as they are wanted.
func (o *Observer) Summary() []byte {
	s := summary{Version: 1}
	if o.Statistics {
		s.Statistics = []statisticRow{}
		for key, n := range o.statistics {
			s.Statistics = append(s.Statistics, statisticRow{key.pass, key.name, n})
		}
		slices.SortFunc(s.Statistics, func(a, b statisticRow) int {
			return cmp.Or(cmp.Compare(a.Pass, b.Pass), cmp.Compare(a.Name, b.Name))
		})
	}
	if o.TimePasses {
		s.Times = []timeRow{}
		for _, name := range o.slowestFirst() {
			s.Times = append(s.Times, timeRow{name, o.times[name].Seconds()})
		}
	}
	if !o.Json {
		return s.text()
	}
	data, _ := json.MarshalIndent(s, "", "  ") // it has only strings and finite numbers
	return append(data, '\n')
}

func (o *Observer) slowestFirst() []string {
	return slices.SortedFunc(maps.Keys(o.times), func(a, b string) int { return cmp.Compare(o.times[b], o.times[a]) })
}

func (s summary) text() (out []byte) {
	if s.Statistics != nil {
		out = append(out, "=== Statistics ===\n"...)
	}
	for _, row := range s.Statistics {
		out = fmt.Appendf(out, "%9d  %-22s %s\n", row.Value, row.Pass, row.Name)
	}
	if s.Times == nil {
		return out
	}
	total := timeRow{Pass: "Total"}
	for _, row := range s.Times {
		total.Seconds += row.Seconds
	}
	out = append(out, "=== Time in each pass, summed over the workers ===\n"...)
	for _, row := range append(s.Times, total) {
		share := row.Seconds / max(total.Seconds, time.Nanosecond.Seconds())
		out = fmt.Appendf(out, "%10.3f ms %5.1f%%  %s\n", row.Seconds*1000, 100*share, row.Pass)
	}
	return out
}
