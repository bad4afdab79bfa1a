// Package spec reads the rows that describe the IR's operations. ops.txt explains their notation.
package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Row is one operation, with its columns still as text.
type Row struct {
	Constant, Name, Signature, Instructions, Comment string
	// Words are the effects and traits, and Settings those of the form key=value.
	Words    []string
	Settings map[string]string
}

// Parse returns the rows of a text, with its definitions and braces expanded.
func Parse(text string) (rows []Row, err error) {
	gap, name := regexp.MustCompile(`\s{2,}|\t`), regexp.MustCompile(`\$\w+`)
	defined := map[string]string{}
	for line := range strings.Lines(text) {
		line, comment, _ := strings.Cut(" "+strings.TrimSpace(line)+" ", " # ")
		expand := func(text string) string {
			return name.ReplaceAllStringFunc(text, func(key string) string { return cmp.Or(defined[key], key) })
		}
		if definition, ok := strings.CutPrefix(line, " define "); ok {
			key, value, _ := strings.Cut(definition, " ")
			defined[key] = expand(strings.TrimSpace(value))
			continue
		}
		columns := gap.Split(expand(strings.TrimSpace(line)), -1)
		if columns[0] == "" {
			continue
		} else if len(columns) < 4 || len(columns) > 5 {
			return nil, fmt.Errorf("the row %q needs four or five columns, with two spaces between", strings.TrimSpace(line))
		}
		for _, choice := range choices(strings.Join(columns, "\n") + "\n") {
			rows = append(rows, newRow(strings.Split(choice, "\n"), strings.TrimSpace(comment)))
		}
	}
	return rows, nil
}

// choices expands the braces in a text.
func choices(text string) (all []string) {
	start, end := strings.Index(text, "{"), strings.Index(text, "}")
	if start < 0 || end < start {
		return []string{text}
	}
	tag, list, tagged := strings.Cut(text[start+1:end], ":")
	if !tagged {
		list = tag
	}
	for i, choice := range strings.Split(list, ",") {
		rest := text[end+1:]
		if tagged {
			rest = regexp.MustCompile(`\{`+regexp.QuoteMeta(tag)+`:[^}]*\}`).ReplaceAllStringFunc(rest, func(braces string) string {
				options := strings.Split(braces[len(tag)+2:len(braces)-1], ",")
				return options[min(i, len(options)-1)]
			})
		}
		all = append(all, choices(text[:start]+choice+rest)...)
	}
	return all
}

func newRow(columns []string, comment string) Row {
	for i, column := range columns {
		if columns[i] = strings.Join(strings.Fields(column), " "); column == "-" {
			columns[i] = ""
		}
	}
	row := Row{Constant: columns[0], Name: columns[1], Signature: columns[2], Instructions: columns[4], Comment: comment}
	row.Settings = map[string]string{}
	words := strings.NewReplacer("ordered", "reads writes effect", "crosslane", "convergent divergent").Replace(columns[3])
	row.Words = slices.DeleteFunc(strings.Fields(words), func(word string) bool {
		key, value, isSetting := strings.Cut(word, "=")
		if isSetting {
			row.Settings[key] = value
		}
		return isSetting
	})
	return row
}

// Effects lists the words for ir.Effects, from the lowest bit.
func Effects() []string {
	return []string{"reads", "writes", "effect", "convergent", "divergent", "uniform", "commutes"}
}
