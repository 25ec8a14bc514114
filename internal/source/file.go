package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// headBytes is how much of a file tells its format.
const headBytes = 64 << 10

// File is one input. A file on disk is read whole only on demand.
type File struct {
	Name string
	// Head is the start of the file, as text.
	Head []byte
	// data holds a stream, which can be read only once.
	data []byte
}

// Open reads the head of the file at path, or all of it if it is a pipe.
func Open(path string) (File, error) {
	handle, err := os.Open(path)
	if err != nil {
		return File{}, Unreadable(path, err)
	}
	defer handle.Close()
	info, err := handle.Stat()
	switch {
	case err != nil:
		return File{}, Unreadable(path, err)
	case !info.Mode().IsRegular():
		return Stream(path, handle)
	case info.Size() > MaxBytes:
		return File{}, tooLarge(path)
	}
	head, err := io.ReadAll(io.LimitReader(handle, headBytes))
	if err != nil {
		return File{}, Unreadable(path, err)
	}
	return File{Name: path, Head: Text(head)}, nil
}

// Stream reads all of r as a file.
func Stream(name string, r io.Reader) (File, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes))
	if err != nil {
		return File{}, Unreadable(name, err)
	}
	if len(data) == MaxBytes {
		return File{}, tooLarge(name)
	}
	return File{Name: name, Head: Text(data[:min(len(data), headBytes)]), data: data}, nil
}

// Bytes returns the whole file as it is stored.
func (f File) Bytes() ([]byte, error) {
	if f.data != nil {
		return f.data, nil
	}
	data, err := os.ReadFile(f.Name)
	if err != nil {
		return nil, Unreadable(f.Name, err)
	}
	return data, nil
}

// Scan passes the file, decoded as by [Text], to read, without holding all of it in memory.
func (f File) Scan(read func(text io.Reader) error) error {
	var stored io.Reader = bytes.NewReader(f.data)
	if f.data == nil {
		handle, err := os.Open(f.Name)
		if err != nil {
			return Unreadable(f.Name, err)
		}
		defer handle.Close()
		stored = bufio.NewReaderSize(handle, headBytes)
	}
	return read(transform.NewReader(stored, decoder()))
}

// Blank reports whether the file holds nothing but white space.
func (f File) Blank() bool { return len(f.Head) < headBytes/4 && len(bytes.TrimSpace(f.Head)) == 0 }

// decoder reads text as its byte order mark says, and as UTF-8 if it has none. It replaces what it cannot read, and never fails.
func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Text decodes the bytes of a file.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(decoder(), data)
	return text
}

// String is [Text] as a string.
func String(data []byte) string {
	text, _, _ := transform.String(decoder(), string(data))
	return text
}

// Unreadable turns an error of the file system into one that names the file once.
func Unreadable(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Errorf(name, 0, "%v", err)
}

func tooLarge(name string) error {
	return Errorf(name, 0, "the file is larger than the limit of 2 GiB")
}
