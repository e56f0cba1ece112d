package model

import (
	"cmp"
	"maps"
	"net"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Request is one to Kong, or a stream.
type Request struct {
	// Scheme is http, https, tcp, tls or udp.
	Scheme string
	// Host is as the Host header has it, with any port. Port is the one at which Kong is reached.
	Host string
	Port int64
	// ServerName is empty without TLS.
	ServerName   string
	Method, Path string
	Query        url.Values
	Header       http.Header
}

// IsStream is false for HTTP.
func (r Request) IsStream() bool { return r.Scheme != "http" && r.Scheme != "https" }

// hostAndPort splits the Host. The router prefers a port there to the real one.
func (r Request) hostAndPort() (string, int64) {
	host, text, err := net.SplitHostPort(r.Host)
	port, _ := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return r.Host, r.Port
	}
	return host, cmp.Or(port, r.Port)
}

var sensitiveName = regexp.MustCompile(`(?i)auth|cookie|credential|jwt|key|pass|secret|session|sig|token`)

// masked hides the values of the headers or parameters whose names suggest a secret.
func masked[M ~map[string][]string](values M) M {
	values = maps.Clone(values)
	for name := range values {
		if sensitiveName.MatchString(name) {
			values[name] = []string{"REDACTED"}
		}
	}
	return values
}

// String returns the arguments with which curl, or konglet explain, makes the request.
func (r Request) String() string {
	r.Header, r.Query = masked(r.Header), masked(r.Query)
	address := url.URL{Scheme: r.Scheme, Host: r.Host, RawQuery: r.Query.Encode()}
	if r.IsStream() {
		address.Host = net.JoinHostPort(r.Host, strconv.FormatInt(r.Port, 10))
		return address.String()
	}
	address.Path, _ = url.PathUnescape(r.Path)
	address.RawPath = r.Path
	var words []string
	if r.Method != http.MethodGet {
		words = append(words, "-X", r.Method)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		for _, value := range r.Header[name] {
			words = append(words, "-H", name+": "+value)
		}
	}
	words = append(words, address.String())
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

var (
	plainWord = regexp.MustCompile(`^[\w./:%=,@+-]+$`)
	escape    = regexp.MustCompile(`%[0-9a-fA-F]{2}`)
)

// normalPath does what Kong does before it matches: it decodes all but reserved characters,
// and removes empty and dot segments.
func normalPath(raw string) string {
	decoded := escape.ReplaceAllStringFunc(raw, func(escaped string) string {
		c, _ := url.PathUnescape(escaped)
		if strings.Contains("!*'();:@&=+$,/?%#[]", c) {
			return strings.ToUpper(escaped)
		}
		return c
	})
	clean := path.Clean("/" + decoded)
	if last := decoded[strings.LastIndex(decoded, "/")+1:]; clean != "/" && (last == "" || last == "." || last == "..") {
		clean += "/"
	}
	return clean
}

// A view is a request as a router reads it: the values of each field of Kong's expressions.
type view map[string][]string

func viewOf(r Request) view {
	host, port := r.hostAndPort()
	if r.IsStream() {
		port = r.Port
	}
	v := view{fieldProtocol: {r.Scheme}, fieldPort: {strconv.FormatInt(port, 10)}}
	if r.ServerName != "" {
		v[fieldSNI] = []string{r.ServerName}
	}
	if r.IsStream() {
		return v
	}
	v[fieldHost], v[fieldPath], v[fieldMethod], v[fieldHeader+"host"] = []string{host}, []string{normalPath(r.Path)}, []string{r.Method}, []string{r.Host}
	for name, values := range r.Header {
		v[headerField(name)] = append(v[headerField(name)], values...)
	}
	for name, values := range r.Query {
		v[fieldQuery+name] = values
	}
	return v
}

func headerField(name string) string {
	return fieldHeader + strings.ReplaceAll(strings.ToLower(name), "-", "_")
}

func (v view) first(field string) string { return cmp.Or(v[field]...) }
