package flags

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/shlex"

	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
)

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
		words, err := shlex.Split(string(data))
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

// Quote writes a word so that a shell or an @file reads it back.
func Quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
