package konglet

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	kjson "sigs.k8s.io/json"
)

// readSize keeps reads large, since HTTP/2 answers each with a packet of its own.
const readSize = 32 << 10

// A jsonStream decodes objects straight off the wire and keeps the text of the
// last one. Splitting a reply into raw items first would read every byte twice
// as often, and that is most of the cost of starting.
type jsonStream struct {
	kjson.Decoder
	// tape has what the Decoder has read, from the offset taped on.
	tape  bytes.Buffer
	taped int64
}

func newJSONStream(r io.Reader) *jsonStream {
	s := &jsonStream{}
	s.Decoder = kjson.NewDecoderCaseSensitivePreserveInts(io.TeeReader(bufio.NewReaderSize(r, readSize), &s.tape))
	return s
}

// next decodes one value and returns its text, which is good until the stream
// is used again. With text, an error means only that the value does not fit.
func (s *jsonStream) next(into any) (text []byte, err error) {
	s.cutTape()
	err = s.Decode(into)
	return bytes.TrimLeft(s.cutTape(), ":, \t\r\n"), err
}

func (s *jsonStream) cutTape() []byte {
	from := s.taped
	s.taped = s.InputOffset()
	return s.tape.Next(int(s.taped - from))
}

// eachField reads an object. decode must consume the value of each field.
func (s *jsonStream) eachField(decode func(name string) error) error {
	return s.within('{', func() error {
		token, err := s.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string) // The Decoder allows nothing else here.
		return decode(name)
	})
}

// eachElement reads an array. decode must consume each element.
func (s *jsonStream) eachElement(decode func() error) error {
	return s.within('[', decode)
}

// within takes null for empty.
func (s *jsonStream) within(open json.Delim, each func() error) error {
	token, err := s.Token()
	if err != nil || token == nil {
		return err
	}
	if token != open {
		return fmt.Errorf("the reply has no %v where one belongs", open)
	}
	for s.More() {
		if err := each(); err != nil {
			return err
		}
	}
	_, err = s.Token()
	return err
}
