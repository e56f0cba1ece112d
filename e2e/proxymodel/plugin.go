package proxymodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// errCrash marks what would be a Lua error in Kong.
var errCrash = errors.New("plugin crashed")

func crash(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errCrash, fmt.Sprintf(format, args...))
}

// A handler is a plugin's behaviour. The highest priority runs first in every phase.
type handler struct {
	priority             int
	access, headerFilter func(*exchange) error
	// rewrite runs before the router, and only for a global plugin.
	rewrite func(*exchange) error
}

func handlerFor(name string, config json.RawMessage) (handler, error) {
	var h handler
	var into any
	switch name {
	case "pre-function":
		c := new(functions)
		into, h = c, handler{1000000, c.access, c.headerFilter, c.rewrite}
	case "cors":
		c := new(cors)
		into, h = c, handler{2000, c.access, c.headerFilter, nil}
	case "request-transformer":
		c := new(requestTransformer)
		into, h = c, handler{801, c.access, nil, nil}
	case "response-transformer":
		c := new(responseTransformer)
		into, h = c, handler{800, nil, c.headerFilter, nil}
	case "redirect":
		c := &redirect{StatusCode: http.StatusMovedPermanently}
		into, h = c, handler{779, c.access, nil, nil}
	case "request-termination":
		c := &termination{StatusCode: http.StatusServiceUnavailable}
		into, h = c, handler{2, c.access, nil, nil}
	case "post-function":
		c := new(functions)
		into, h = c, handler{-1000, c.access, c.headerFilter, c.rewrite}
	default:
		return h, ErrNotModelled
	}
	if config == nil {
		return h, nil
	}
	return h, decodeStrictly(config, into)
}

// functions configures pre-function and post-function.
type functions struct {
	Rewrite      []string `json:"rewrite"`
	Access       []string `json:"access"`
	HeaderFilter []string `json:"header_filter"`
}

func (c *functions) rewrite(x *exchange) error { return x.runSnippets(c.Rewrite, true) }

func (c *functions) access(x *exchange) error { return x.runSnippets(c.Access, true) }

func (c *functions) headerFilter(x *exchange) error { return x.runSnippets(c.HeaderFilter, false) }

type termination struct {
	StatusCode  int    `json:"status_code"`
	Message     string `json:"message"`
	Body        string `json:"body"`
	ContentType string `json:"content_type"`
}

func (c *termination) access(x *exchange) error {
	x.answer = &answer{status: c.StatusCode, body: c.Body}
	if c.Body == "" {
		defaults := map[int]string{
			401: "Unauthorized", 404: "Not found", 405: "Method not allowed",
			500: "An unexpected error occurred", 502: "Bad Gateway", 503: "Service unavailable",
		}
		x.answer.message = cmp.Or(c.Message, defaults[c.StatusCode])
	} else if c.ContentType != "" {
		x.answer.header = http.Header{"Content-Type": {c.ContentType}}
	}
	return nil
}

type redirect struct {
	StatusCode       int    `json:"status_code"`
	Location         string `json:"location"`
	KeepIncomingPath bool   `json:"keep_incoming_path"`
}

func (c *redirect) access(x *exchange) error {
	location := c.Location
	if c.KeepIncomingPath {
		// Kong rebuilds the URL by the WHATWG's rules.
		u, err := url.Parse(location)
		if err != nil || u.User != nil || u.Fragment != "" {
			return notModelled("the location %q", location)
		}
		location = strings.ToLower(origin(u)) + escapeBytes(normalize(strings.ReplaceAll(x.path, `\`, "/")), "\"#<>?`{}")
		if x.query != "" {
			location += "?" + escapeBytes(x.query, `"#<>'`)
		}
	}
	x.answer = &answer{status: c.StatusCode, body: "redirecting", header: http.Header{"Location": {location}}}
	return nil
}

// origin is a URL's scheme and host, with the port unless the scheme implies it.
func origin(u *url.URL) string {
	implied := map[string]string{"http": ":80", "https": ":443"}
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, implied[u.Scheme])
}

type cors struct {
	Origins           []string     `json:"origins"`
	Headers           []string     `json:"headers"`
	ExposedHeaders    []string     `json:"exposed_headers"`
	Methods           []string     `json:"methods"`
	MaxAge            *json.Number `json:"max_age"`
	Credentials       bool         `json:"credentials"`
	PreflightContinue bool         `json:"preflight_continue"`
}

func (c *cors) access(x *exchange) error {
	x.preflight = x.in.Method == http.MethodOptions && x.header["Origin"] != nil && x.header["Access-Control-Request-Method"] != nil
	if !x.preflight || c.PreflightContinue {
		return nil
	}
	header := x.responseHeader
	if allowed := cmp.Or(strings.Join(c.Headers, ","), x.header.Get("Access-Control-Request-Headers")); allowed != "" {
		header.Set("Access-Control-Allow-Headers", allowed)
	}
	header.Set("Access-Control-Allow-Methods", strings.Join(c.Methods, ","))
	if c.Methods == nil {
		header.Set("Access-Control-Allow-Methods", "GET,HEAD,PUT,PATCH,POST,DELETE,OPTIONS,TRACE,CONNECT")
	}
	if c.MaxAge != nil {
		header.Set("Access-Control-Max-Age", c.MaxAge.String())
	}
	x.answer = &answer{status: http.StatusOK}
	return c.allow(x, header.Set)
}

func (c *cors) headerFilter(x *exchange) error {
	if x.preflight {
		return nil
	}
	if len(c.ExposedHeaders) > 0 {
		x.responseHeader.Set("Access-Control-Expose-Headers", strings.Join(c.ExposedHeaders, ","))
	}
	return c.allow(x, x.responseHeader.Add)
}

// allow sets the origin and credentials headers. Kong sends the second one even
// to an origin that it does not allow.
func (c *cors) allow(x *exchange, vary func(name, value string)) error {
	header, from := x.responseHeader, x.header.Get("Origin")
	allowed := "*"
	if len(c.Origins) > 0 && !slices.Equal(c.Origins, []string{"*"}) {
		vary("Vary", "Origin")
		var err error
		if allowed, err = c.match(from); err != nil {
			return err
		}
	}
	if c.Credentials && allowed == "*" && from != "" {
		vary("Vary", "Origin")
		allowed = from
	}
	if c.Credentials && allowed != "*" {
		header.Set("Access-Control-Allow-Credentials", "true")
	}
	header.Del("Access-Control-Allow-Origin")
	if allowed != "" {
		header.Set("Access-Control-Allow-Origin", allowed)
	}
	return nil
}

var plainOrigin = regexp.MustCompile(`^[A-Za-z0-9.:/-]+$`)

// match returns the origin to allow, if any. A lone plain origin is announced
// to everyone.
func (c *cors) match(from string) (string, error) {
	switch {
	case len(c.Origins) == 1 && plainOrigin.MatchString(c.Origins[0]):
		return c.Origins[0], nil
	case from == "":
		return "", nil
	case slices.Contains(c.Origins, "*"):
		return "*", nil
	}
	from, host := splitOrigin(from)
	for _, entry := range c.Origins {
		if plainOrigin.MatchString(entry) {
			if want, _ := splitOrigin(entry); want == from {
				return from, nil
			}
			continue
		}
		re, err := regexp.Compile("^(?:" + strings.TrimSuffix(entry, "$") + "$)")
		if err != nil {
			return "", notModelled("the PCRE pattern %q", entry)
		}
		subject := from
		if !strings.Contains(entry, ":") {
			subject = host
		}
		if re.MatchString(subject) {
			return from, nil
		}
	}
	return "", nil
}

func splitOrigin(text string) (whole, host string) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return text, text
	}
	return origin(u), u.Hostname()
}
