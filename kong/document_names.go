package kong

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/konglet/konglet"
)

// dotted joins the parts of a route's or a service's name. What Kong does not
// take in a name, such as a wildcard's star, becomes an underscore.
func dotted(parts ...string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || r == '-' || isWordChar(r) {
			return r
		}
		return '_'
	}, strings.Join(parts, "."))
}

func isWordChar(r rune) bool {
	return r == '_' || ('0' <= r && r <= '9') || ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z')
}

// onlyWordChars reports whether s is made of letters, digits, underscores and
// the extra characters, and is not empty.
func onlyWordChars(s, extra string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return !isWordChar(r) && !strings.ContainsRune(extra, r)
	})
}

func isControl(r rune) bool { return r < ' ' || r == 0x7f }

// maxTagBytes bounds the tags that an object's author adds, since each of its entities has a copy.
const maxTagBytes = 2048

// fittingTags returns as many of the author's tags as maxTagBytes allows.
func fittingTags(s *konglet.Source) []string {
	room := maxTagBytes
	for i, tag := range s.Tags {
		room -= tagSize(tag)
		if room < 0 {
			return s.Tags[:i]
		}
	}
	return s.Tags
}

// tagSize is no less than the bytes that a tag takes in a config, with its escapes.
func tagSize(tag string) int {
	size := len(tag) + len(`"",`)
	if size > maxTagBytes {
		return size // It does not fit, whatever it holds.
	}
	for _, r := range tag {
		switch {
		case r == ',', r == '/', isControl(r):
			size += len("%2F") - 1
		case r == '"', r == '\\':
			size++
		case r == utf8.RuneError, r == '\u2028', r == '\u2029':
			size += len(`\ufffd`) - 1
		}
	}
	return size
}

// tagsOf returns KIC's tags for an object and some of its named rules.
func tagsOf(s *konglet.Source, ruleNames ...string) []string {
	tags := make([]string, 0, 8)
	add := func(prefix, value string) {
		if value == "" {
			return
		}
		value = percentEncode(value, func(c byte) bool { return c == ',' || c == '/' || isControl(rune(c)) })
		tags = append(tags, prefix+value)
	}
	add("k8s-name:", s.Name)
	add("k8s-namespace:", s.Namespace)
	add("k8s-kind:", s.Kind)
	add("k8s-uid:", string(s.UID))
	add("k8s-group:", s.Group)
	add("k8s-version:", s.Version)
	for _, name := range ruleNames {
		add("k8s-named-route-rule:", name)
	}
	for _, tag := range fittingTags(s) {
		add("", tag)
	}
	return distinct(tags)
}

// percentEncode writes the chosen bytes as %XX.
func percentEncode(s string, chosen func(byte) bool) string {
	for i := 0; i < len(s); i++ {
		if !chosen(s[i]) {
			continue
		}
		out := []byte(s[:i])
		for _, c := range []byte(s[i:]) {
			if chosen(c) {
				out = fmt.Appendf(out, "%%%02X", c)
			} else {
				out = append(out, c)
			}
		}
		return string(out)
	}
	return s
}

// distinct removes repeats in place, and keeps the order.
func distinct[T comparable](values []T) []T {
	if len(values) <= 16 {
		return appendNew(values[:0], values...) // This is quicker than a map.
	}
	seen := make(map[T]bool, len(values))
	return slices.DeleteFunc(values, func(v T) bool {
		repeated := seen[v]
		seen[v] = true
		return repeated
	})
}

// appendNew appends the values that the set lacks. It is for sets that stay small.
func appendNew[T comparable](set []T, values ...T) []T {
	for _, v := range values {
		if !slices.Contains(set, v) {
			set = append(set, v)
		}
	}
	return set
}

// entityID returns the version 5 UUID that Kong and KIC derive from a key.
func entityID(kind, key string) string {
	id := []byte("\xfd\x02\x80\x1f\x09\x57\x4a\x15\xa5\x5a\xc8\xd9\x60\x6f\x30\xb5")
	for _, name := range []string{kind, key} {
		sum := sha1.Sum(append(id, name...))
		sum[6], sum[8] = sum[6]&0x0f|0x50, sum[8]&0x3f|0x80
		id = sum[:16]
	}
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

func isUUID(s string) bool {
	shape := strings.Map(func(r rune) rune {
		if strings.ContainsRune("0123456789abcdefABCDEF", r) {
			return '0'
		}
		return r
	}, s)
	return shape == "00000000-0000-0000-0000-000000000000"
}

// digest identifies a sequence of strings, and is never zero. The hash is a
// cryptographic one so that an author cannot pose as somebody else's entity.
func digest(texts ...string) uint64 {
	buf := make([]byte, 0, 512)
	for _, t := range texts {
		buf = append(binary.AppendUvarint(buf, uint64(len(t))), t...)
	}
	sum := sha256.Sum256(buf)
	return max(binary.BigEndian.Uint64(sum[:]), 1)
}
