package kong

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// emptyHash is the configuration_hash of a Kong that holds no entities.
	emptyHash = "00000000000000000000000000000000"
	// askTimeout bounds every request but a push.
	askTimeout = 5 * time.Second
	// maxReply bounds what is kept of a reply. A refusal can repeat the whole config.
	maxReply = 32 << 20
	// maxRetryAfter is well above the ten seconds that Kong itself may ask for.
	maxRetryAfter = time.Minute
)

// An admin is a client of one Kong's Admin API. No error that it returns prints
// any part of a reply's body, since those repeat secrets.
type admin struct {
	base    *url.URL
	headers http.Header
	client  *http.Client
}

func newAdmin(address string, headers http.Header, tlsConfig *tls.Config) (*admin, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		address = address[strings.LastIndex(address, "@")+1:] // without any password
		return nil, fmt.Errorf("the Admin URL %q is not of the form http://HOST:PORT or https://HOST:PORT", address)
	}
	// A config holds secrets, so it follows no redirect and no HTTP_PROXY.
	return &admin{base, headers, &http.Client{
		Transport: &http.Transport{
			DialContext:     (&net.Dialer{Timeout: askTimeout}).DialContext,
			TLSClientConfig: tlsConfig,
			IdleConnTimeout: time.Minute,
			// Unpacking a reply that is thrown away would only cost time.
			DisableCompression: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// A replyError is an answer other than the one hoped for.
type replyError struct {
	request    string
	status     int
	retryAfter time.Duration
	body       []byte // never to be printed
}

func (e *replyError) Error() string {
	return fmt.Sprintf("%s was answered %d %s%s", e.request, e.status, http.StatusText(e.status), e.advice())
}

// advice is set for the answers that are no object's fault.
func (e *replyError) advice() string {
	switch {
	case e.status == http.StatusUnauthorized || e.status == http.StatusForbidden:
		return ": check the Admin API's token, headers and client certificate"
	case e.status == http.StatusRequestEntityTooLarge && bytes.Contains(e.body, []byte("lmdb_map_size")):
		return ": the config does not fit in Kong's store; raise lmdb_map_size"
	case e.tooLarge():
		return ": the config is larger than Kong takes; raise both nginx_admin_client_max_body_size and nginx_admin_client_body_buffer_size"
	}
	return ""
}

func (e *replyError) tooLarge() bool {
	// This is what Kong says of a body that nginx has moved to disk.
	onDisk := e.status == http.StatusBadRequest && bytes.Contains(e.body, []byte(`"message":"expected a declarative configuration"`))
	return e.status == http.StatusRequestEntityTooLarge || onDisk
}

// invalid reports whether the content of the request may be at fault. Some
// invalid entities crash Kong's validation, and come back as a 500.
func (e *replyError) invalid() bool {
	return (e.status == http.StatusBadRequest || e.status == http.StatusInternalServerError) && e.advice() == ""
}

// A call is one request. The reply to it is decoded into result, or thrown away
// unread if that is nil.
type call struct {
	path, query string
	contentType string
	body        io.Reader
	size        int64
	timeout     time.Duration
	result      any
}

// do returns the reply's status, or 0 if none came.
func (a *admin) do(ctx context.Context, c call) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.timeout, askTimeout))
	defer cancel()
	method, target := http.MethodGet, a.base.JoinPath(c.path)
	target.RawQuery = c.query
	if c.body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), c.body)
	if err != nil {
		return 0, err
	}
	maps.Copy(request.Header, a.headers)
	request.Host = a.headers.Get("Host")
	if c.body != nil {
		request.ContentLength = c.size
		request.Header.Set("Content-Type", c.contentType)
	}
	response, err := a.client.Do(request)
	if err != nil {
		return 0, rootCause(err)
	}
	defer func() { _ = response.Body.Close() }()

	status, what := response.StatusCode, method+" "+c.path
	ok := status == http.StatusOK || status == http.StatusCreated || status == http.StatusNotModified
	if ok && c.result == nil {
		_, _ = io.Copy(io.Discard, response.Body) // which keeps the connection
		return status, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	switch {
	case !ok:
		wait, _ := time.ParseDuration(response.Header.Get("Retry-After") + "s") // Kong's may be fractional
		return status, &replyError{what, status, min(wait, maxRetryAfter), body}
	case err != nil:
		return 0, rootCause(err)
	case json.Unmarshal(body, c.result) != nil:
		return status, fmt.Errorf("this is not Kong's Admin API: the answer to %s cannot be read", what)
	}
	return status, nil
}

// rootCause drops the URL and the local port, so that a failure which repeats has the same text.
func rootCause(err error) error {
	if e, ok := errors.AsType[*net.OpError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}

func (a *admin) identify(ctx context.Context) (identity, error) {
	var d description
	if _, err := a.do(ctx, call{path: "/", result: &d}); err != nil {
		return identity{}, err
	}
	return d.identity()
}

// hash returns the hash of the config that Kong holds.
func (a *admin) hash(ctx context.Context) (string, error) {
	var status struct {
		Hash string `json:"configuration_hash"`
	}
	_, err := a.do(ctx, call{path: "/status", result: &status})
	return cmp.Or(status.Hash, emptyHash), err
}

// push replaces Kong's config. The JSON goes as text/yaml, because only then is
// Kong's hash the MD5 of the bytes; Kong still tries its JSON parser first.
func (a *admin) push(ctx context.Context, p *payload, timeout time.Duration) PushStats {
	start := time.Now()
	body, size := p.reader()
	status, err := a.do(ctx, call{
		path: "/config", query: "check_hash=1&flatten_errors=1",
		contentType: "text/yaml", body: body, size: size, timeout: timeout,
	})
	return PushStats{Target: a.base.Redacted(), Bytes: size, Duration: time.Since(start), Err: err, Status: status}
}

// sendDelta has the plugin apply one. The plugin gives up on its workers in time to say so.
func (a *admin) sendDelta(ctx context.Context, d *delta, fromHash, toHash string, timeout time.Duration) PushStats {
	start, body := time.Now(), d.request(fromHash, toHash, timeout/2)
	size := int64(len(body))
	send := func() (int, error) {
		return a.do(ctx, call{
			path: "/konglet/delta", contentType: "application/json", body: bytes.NewReader(body), size: size, timeout: timeout,
		})
	}
	status, err := send()
	// One worker may have died after it stored the delta. /status would not tell whether the others serve it.
	if status == 0 && !errors.Is(err, context.DeadlineExceeded) {
		status, err = send()
	}
	return PushStats{Target: a.base.Redacted(), Bytes: size, Duration: time.Since(start), Err: err, Status: status, Delta: true}
}

// ids returns those of the entities that Kong holds in some lists. What cannot be
// read is left out, which is the safe side for a bridge.
func (a *admin) ids(ctx context.Context, lists ...list) names {
	ids := names{}
	for _, l := range lists {
		query := url.Values{"size": {"1000"}}
		for {
			var page struct {
				Data   luaList[struct{ ID string }]
				Offset string
			}
			_, err := a.do(ctx, call{path: listPath(l), query: query.Encode(), result: &page})
			for _, e := range page.Data {
				ids[e.ID] = true
			}
			if err != nil || page.Offset == "" || page.Offset == query.Get("offset") {
				break
			}
			query.Set("offset", page.Offset)
		}
	}
	return ids
}

// listPath returns where the Admin API has a list, which for a credential is not its name in a config.
func listPath(l list) string {
	switch credential := listInfos[l].credential; credential {
	case "":
		return "/" + l.String()
	case "oauth2":
		return "/oauth2"
	default:
		return "/" + credential + "s"
	}
}

// schema asks about a type of entity. Kong does not know one for which it has no sound answer.
func (a *admin) schema(ctx context.Context, entityType string) (entitySchema, error) {
	var answer struct {
		Fields luaList[map[string]json.RawMessage]
	}
	switch status, err := a.do(ctx, call{path: "/schemas/" + entityType, result: &answer}); {
	case err == nil:
		return schemaOf(answer.Fields), nil
	case status == 0 || status > http.StatusInternalServerError:
		return entitySchema{}, err
	}
	return entitySchema{}, nil
}

// validate has Kong check one entity of a list, and stores nothing.
func (a *admin) validate(ctx context.Context, list string, entity []byte) error {
	_, err := a.do(ctx, call{
		path:        "/schemas/" + list + "/validate",
		contentType: "application/json", body: bytes.NewReader(entity), size: int64(len(entity)),
	})
	return err
}
