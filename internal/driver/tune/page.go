package tune

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"math"
	"slices"
	"strings"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.js
	pageScript string
)

// maxListings bounds the packed assembly in a page.
const maxListings = 48 << 20

// interest is how far apart a row's times are. A failure is the most interesting.
func (r row) interest() (most float64) {
	for _, result := range r.Results {
		if result.Verdict.Failed() {
			return math.Inf(1)
		}
		if result.Time > 0 && r.Results[0].Time > 0 {
			most = max(most, math.Abs(math.Log(result.Time/r.Results[0].Time)))
		}
	}
	return most
}

// page is one file that needs no other. Its script unpacks a listing only when that is looked at.
func (r *report) page() ([]byte, error) {
	data := struct {
		*report
		Measures [][2]string `json:"measures"`
		Packed   [][]byte    `json:"packed"`
		// Listings has an index into Packed for each kernel and way.
		Listings [][]int `json:"listings"`
	}{report: r, Packed: [][]byte{nil}, Listings: make([][]int, len(r.Rows))}
	for _, m := range r.measures() {
		data.Measures = append(data.Measures, [2]string{m.key, m.title})
	}
	order := make([]int, len(r.Rows))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.Rows[b].interest(), r.Rows[a].interest()) })
	places, room := map[string]int{"": 0}, maxListings
	for _, i := range order {
		for _, result := range r.Rows[i].Results {
			if _, seen := places[string(result.listing)]; !seen && len(result.listing) <= room {
				room -= len(result.listing)
				places[string(result.listing)], data.Packed = len(data.Packed), append(data.Packed, result.listing)
			}
			data.Listings[i] = append(data.Listings[i], places[string(result.listing)])
		}
	}
	text, err := json.Marshal(data) // it escapes what would end a script
	return []byte(strings.NewReplacer("/*DATA*/", string(text), "/*SCRIPT*/", pageScript).Replace(pageHTML)), err
}
