// Package suggest finds the name that a misspelt one was meant to be.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Hint returns "; did you mean 'name'?" for the nearest of names, or "" if none is near.
func Hint(word string, names []string) string {
	const longest = 200
	if len(word) > longest {
		return ""
	}
	best, least := "", max(len(word)/3, 2)+1
	for _, name := range names {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(name)); d < least {
			best, least = name, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean '" + best + "'?"
}
