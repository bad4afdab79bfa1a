// Package journal keeps results in a file as they come, so that a run that is cut short can be taken up again.
// The file is a line of JSON that marks it as a journal, and then one for each result.
package journal

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

const version = 1

type header struct {
	Version int    `json:"journal"`
	Run     string `json:"run"`
}

type record[T any] struct {
	Key    string `json:"key"`
	Result T      `json:"result"`
}

// Journal is safe for concurrent use.
type Journal[T any] struct {
	// Run is a random name that is the same each time that the file is opened.
	Run string
	// Earlier has the results that the file held when it was opened.
	Earlier map[string]T

	file *os.File
}

// Open reads a journal or begins one. With no path, nothing is kept.
func Open[T any](path string) (j *Journal[T], err error) {
	j = &Journal[T]{Run: rand.Text(), Earlier: map[string]T{}}
	if path == "" {
		return j, nil
	}
	if j.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return nil, fmt.Errorf("cannot keep a journal: %w", err)
	}
	if err := j.read(); err != nil {
		j.file.Close()
		return nil, fmt.Errorf("cannot keep a journal in %s: %w", path, err)
	}
	return j, nil
}

func (j *Journal[T]) read() error {
	lines := bufio.NewReader(j.file)
	line, err := lines.ReadSlice('\n')
	var h header
	switch {
	case len(line) == 0 && errors.Is(err, io.EOF):
		return j.write(header{version, j.Run})
	case err != nil || json.Unmarshal(line, &h) != nil || h.Version != version:
		return errors.New("the file holds something else")
	}
	j.Run = h.Run
	for err == nil {
		var r record[T]
		if line, err = lines.ReadBytes('\n'); json.Unmarshal(line, &r) == nil {
			j.Earlier[r.Key] = r.Result
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if len(line) == 0 {
		return nil
	}
	_, err = j.file.WriteString("\n") // a line that was cut off must not spoil the next
	return err
}

// write makes one call, which lands whole at the end of the file.
func (j *Journal[T]) write(value any) error {
	if j.file == nil {
		return nil
	}
	return json.NewEncoder(j.file).Encode(value)
}

// Add keeps a result.
func (j *Journal[T]) Add(key string, result T) error { return j.write(record[T]{key, result}) }

// Close closes the file.
func (j *Journal[T]) Close() error {
	if j.file == nil {
		return nil
	}
	return j.file.Close()
}
