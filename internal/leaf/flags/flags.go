// Package flags reads command lines as LLVM's tools do: one or two dashes, -flag=value or
// -flag value, before or after the inputs, and @file. The standard package does none of the last two.
package flags

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/suggest"
	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
)

// Flag is one option of a program.
type Flag struct {
	Name string
	// Value names the argument in the help. A flag without one is a switch, and is set to "true" or "false".
	Value string
	// Doc is empty for a flag that the help leaves out.
	Doc string
	// Joined lets the value follow the name directly, as in -j8.
	Joined bool
	Set    func(value string) error
}

// Switch returns a flag that sets a boolean.
func Switch(name, doc string, target *bool) Flag {
	return Flag{Name: name, Doc: doc, Set: func(value string) error {
		*target = value == "true"
		return nil
	}}
}

// Action returns a switch that does something when it is turned on.
func Action(name, doc string, do func()) Flag {
	return Flag{Name: name, Doc: doc, Set: func(value string) error {
		if value == "true" {
			do()
		}
		return nil
	}}
}

// Each returns a flag that hands on every value that it is given.
func Each(name, value, doc string, take func(string)) Flag {
	return Flag{Name: name, Value: value, Doc: doc, Set: func(value string) error {
		take(value)
		return nil
	}}
}

// Text returns a flag that sets a string.
func Text(name, value, doc string, target *string) Flag {
	return Each(name, value, doc, func(value string) { *target = value })
}

// List returns a flag that adds the items between commas to a list.
func List(name, value, doc string, target *[]string) Flag {
	return Each(name, value, doc, func(value string) { *target = append(*target, strings.Split(value, ",")...) })
}

// Number returns a flag that takes a whole number of at least least.
func Number(name, doc string, least int, take func(int)) Flag {
	return Flag{Name: name, Value: "N", Doc: doc, Joined: len(name) == 1, Set: func(value string) error {
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil || int(n) < least {
			return fmt.Errorf("takes a whole number from %d up, not '%s'", least, value)
		}
		take(int(n))
		return nil
	}}
}

// Choice returns a flag that takes one of some words, and hands on its index.
func Choice(name, doc string, choices []string, take func(int)) Flag {
	return Flag{Name: name, Value: strings.Join(choices, "|"), Doc: doc, Joined: len(name) == 1, Set: func(value string) error {
		i := slices.Index(choices, value)
		if i < 0 {
			return fmt.Errorf("is one of %s, not '%s'", strings.Join(choices, ", "), value)
		}
		take(i)
		return nil
	}}
}

// Parse sets the flags in order, and returns the other arguments.
func Parse(flags []Flag, args []string) (inputs []string, err error) {
	if args, err = expand(args, 0); err != nil {
		return nil, err
	}
	for len(args) > 0 {
		arg := args[0]
		if args = args[1:]; arg == "--" {
			return append(inputs, args...), nil
		}
		if arg == "-" || !strings.HasPrefix(arg, "-") {
			inputs = append(inputs, arg)
			continue
		}
		flag, value, valued, err := find(flags, strings.TrimPrefix(arg[1:], "-"))
		if err != nil {
			return nil, err
		}
		if flag.Value == "" {
			on, err := strconv.ParseBool(cmp.Or(value, "true"))
			if err != nil {
				return nil, fmt.Errorf("-%s is true or false, not '%s'", flag.Name, value)
			}
			value = strconv.FormatBool(on)
		} else if !valued {
			if len(args) == 0 {
				return nil, fmt.Errorf("-%s needs a value: %s", flag.Name, flag.Value)
			}
			value, args = args[0], args[1:]
		}
		if err := flag.Set(value); err != nil {
			return nil, fmt.Errorf("-%s %w", flag.Name, err)
		}
	}
	return inputs, nil
}

func find(flags []Flag, arg string) (flag Flag, value string, valued bool, err error) {
	name, value, valued := strings.Cut(arg, "=")
	var names []string
	for _, flag := range flags {
		if names = append(names, flag.Name); flag.Name == name {
			return flag, value, valued, nil
		}
	}
	for _, flag := range flags {
		if value, ok := strings.CutPrefix(arg, flag.Name); ok && flag.Joined && (len(value) == 1 || strings.Trim(value, "0123456789") == "") {
			return flag, value, true, nil
		}
	}
	hint := strings.Replace(suggest.Hint(name, names), "'", "'-", 1)
	return flag, "", false, fmt.Errorf("unknown flag '-%s'%s", name, cmp.Or(hint, "; -help lists them"))
}

// OwnFolder, in an @file, stands for the folder of that file, as in clang's configuration files.
const OwnFolder = "<CFGDIR>"

// expand replaces each @file by the words in the file.
func expand(args []string, depth int) (expanded []string, err error) {
	const deepest, most = 8, 1 << 16
	for _, arg := range args {
		path, isFile := strings.CutPrefix(arg, "@")
		if !isFile {
			expanded = append(expanded, arg)
			continue
		}
		if depth == deepest || len(expanded) > most {
			return nil, fmt.Errorf("%s includes itself, or too many files", arg)
		}
		data, err := textfile.Read(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", arg, err)
		}
		data = textfile.Normalize(data)
		if kind := textfile.Binary(data); kind != "" {
			return nil, fmt.Errorf("%s is %s, not a file of flags", arg, kind)
		}
		words, err := split(string(data))
		if err != nil {
			return nil, fmt.Errorf("in %s: %w", arg, err)
		}
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], OwnFolder, filepath.Dir(path))
		}
		if words, err = expand(words, depth+1); err != nil {
			return nil, err
		}
		expanded = append(expanded, words...)
	}
	return expanded, nil
}

// split finds words as a shell does: quotes, backslashes, and comments from a # that begins a word.
func split(text string) (words []string, err error) {
	var word []byte
	var quote byte
	inWord := false
	for text, i := text+"\n", 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '\'' && i+2 < len(text):
			i++
			word, inWord = append(word, text[i]), true
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word = append(word, c)
		case c == '"' || c == '\'':
			quote, inWord = c, true
		case c == '#' && !inWord:
			i += strings.IndexByte(text[i:], '\n')
		case c != ' ' && c != '\t' && c != '\n':
			word, inWord = append(word, c), true
		case inWord:
			words, word, inWord = append(words, string(word)), nil, false
		}
	}
	if quote != 0 {
		return nil, errors.New("a quote is not closed")
	}
	return words, nil
}

// Quote writes a word so that a shell or an @file reads it back.
func Quote(word string) string {
	if word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Help lists the flags that have a Doc.
func Help(w io.Writer, flags []Flag) {
	for _, flag := range flags {
		if form := strings.TrimSuffix(flag.Name+"="+flag.Value, "="); flag.Doc != "" {
			fmt.Fprintf(w, "  -%-30s %s\n", form, flag.Doc)
		}
	}
}

// Status prints an error, under the program's name unless it has a place of its own, and returns the exit status.
func Status(program string, err error) int {
	if err == nil {
		return 0
	}
	if first, _, _ := strings.Cut(err.Error(), "\n"); !strings.Contains(first, ": error: ") {
		fmt.Fprintf(os.Stderr, "%s: error: ", program)
	}
	fmt.Fprintln(os.Stderr, err)
	return 1
}
