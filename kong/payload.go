package kong

import (
	"bytes"
	"crypto/md5"
	"encoding/hex"
	"net"
	"slices"
	"sync"
)

// A payload is a config that is ready to send. It never changes.
type payload struct {
	// document is nil for a config that was read from the file, which is in text.
	document *document
	text     []byte

	hashOnce sync.Once
	hashed   string
}

// reader returns the config's bytes, for reading once.
func (p *payload) reader() (_ *net.Buffers, size int64) {
	parts := net.Buffers{p.text}
	if p.document != nil {
		parts = p.document.parts()
	}
	for _, part := range parts {
		size += int64(len(part))
	}
	return &parts, size
}

// hash is what Kong's /status shows while it holds the payload. It is worked out
// on first use, which is after the push unless that push may be needless.
func (p *payload) hash() string {
	p.hashOnce.Do(func() {
		sum := md5.New()
		r, _ := p.reader()
		_, _ = r.WriteTo(sum)
		p.hashed = hex.EncodeToString(sum.Sum(nil))
	})
	return p.hashed
}

// equal is quick: entities that did not change share their bytes.
func (p *payload) equal(other *payload) bool {
	switch {
	case other == nil || p == other:
		return p == other
	case p.document == nil || other.document == nil:
		return p.hash() == other.hash()
	}
	return slices.EqualFunc(p.document.entities, other.document.entities, func(a, b entity) bool {
		return a.list == b.list && bytes.Equal(a.json, b.json)
	})
}
