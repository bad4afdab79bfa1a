// Package suggest finds the name that a misspelt one was meant to be.
package suggest

import "strings"

// Hint returns "; did you mean 'name'?" for the nearest of names, or "" if none is near.
func Hint(word string, names []string) string {
	const longest = 200
	if len(word) > longest {
		return ""
	}
	best, least := "", max(len(word)/3, 2)+1
	for _, name := range names {
		if d := distance(strings.ToLower(word), strings.ToLower(name)); d < least {
			best, least = name, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean '" + best + "'?"
}

// distance counts the insertions, deletions and replacements between two words.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
