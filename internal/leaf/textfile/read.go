package textfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
)

// MaxSize is the size in bytes of the largest input file.
const MaxSize = 1 << 30

var errTooLarge = errors.New("it is larger than the limit of 1 GiB")

// Read returns the bytes of an input file, text or not. Its error is the reason alone, without the path.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, reason(err)
	}
	defer file.Close()
	return ReadOpen(file)
}

// ReadOpen is Read for an open file, such as standard input.
func ReadOpen(file *os.File) ([]byte, error) {
	var data []byte
	limited := io.LimitReader(file, MaxSize+1)
	info, err := file.Stat()
	switch {
	case err != nil || !info.Mode().IsRegular():
		data, err = io.ReadAll(limited)
	case info.Size() > MaxSize:
		return nil, errTooLarge
	default:
		buffer := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
		_, err = buffer.ReadFrom(limited)
		data = buffer.Bytes()
	}
	if len(data) > MaxSize {
		return nil, errTooLarge
	}
	return data, reason(err)
}

func reason(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
