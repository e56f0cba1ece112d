package proxymodel

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

const reserved = "!*'();:@&=+$,/?%#[]"

var percentEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// unescape decodes the well-formed escapes, except those of the bytes in keep,
// which it puts in upper case.
func unescape(s, keep string) string {
	return percentEscape.ReplaceAllStringFunc(s, func(escape string) string {
		decoded, _ := url.PathUnescape(escape)
		if strings.Contains(keep, decoded) {
			return strings.ToUpper(escape)
		}
		return decoded
	})
}

// normalize gives the path that Kong matches: decoded but for reserved
// characters, and without dot segments or repeated slashes.
func normalize(path string) string {
	var kept []string
	endsInSlash := false
	for segment := range strings.SplitSeq(unescape(path, reserved), "/") {
		endsInSlash = segment == "" || segment == "." || segment == ".."
		if !endsInSlash {
			kept = append(kept, segment)
		} else if segment == ".." && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		}
	}
	if endsInSlash {
		kept = append(kept, "")
	}
	return "/" + strings.Join(kept, "/")
}

// escapeBytes escapes control bytes, the space, all beyond ASCII, and those in also.
func escapeBytes(s, also string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		if c <= ' ' || c > '~' || strings.IndexByte(also, c) >= 0 {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

// escapePath makes a normalized path fit to send. It leaves escapes alone.
func escapePath(path string) string {
	return escapeBytes(path, "\"<>\\^`{|}")
}

// upstreamPath joins a service's path and a request's, under path_handling v0.
func upstreamPath(base, path string, strip bool, matched string) string {
	if !strip {
		if path == "/" {
			return base
		}
		return strings.TrimSuffix(base, "/") + path
	}
	// Kong strips by length, wherever in the path the match was.
	rest := path[min(len(path), max(len(matched), 1)):]
	if first, after, _ := strings.Cut(rest, "/"); first == "." || first == ".." {
		rest = after
	}
	switch {
	case rest != "":
		return strings.TrimSuffix(base, "/") + "/" + strings.TrimPrefix(rest, "/")
	case base == "/" || path == "/":
		return base
	case strings.HasSuffix(path, "/"):
		return strings.TrimSuffix(base, "/") + "/"
	}
	return strings.TrimSuffix(base, "/")
}

// parseArgs reads a query as OpenResty does: a bad escape stays as it is, and a
// semicolon is no separator.
func parseArgs(query string) map[string][]string {
	args := map[string][]string{}
	for pair := range strings.SplitSeq(strings.ReplaceAll(query, "+", " "), "&") {
		if name, value, _ := strings.Cut(pair, "="); name != "" {
			name = unescape(name, "")
			args[name] = append(args[name], unescape(value, ""))
		}
	}
	return args
}

// A headerTable is OpenResty's table of headers. Its keys start out in lower
// case, and writes use the key exactly as given.
type headerTable map[string][]string

func tableOf(header http.Header) headerTable {
	t := headerTable{}
	for name, values := range header {
		t[strings.ToLower(name)] = values
	}
	return t
}

// get tries the key as it is, then in lower case with dashes for underscores.
func (t headerTable) get(name string) []string {
	if values, ok := t[name]; ok {
		return values
	}
	return t[strings.ReplaceAll(strings.ToLower(name), "_", "-")]
}
