package kongtest

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"
)

const emptyHash = "00000000000000000000000000000000"

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.serveRoot)
	mux.HandleFunc("GET /status", s.serveStatus)
	mux.HandleFunc("GET /timers", s.serveTimers)
	mux.HandleFunc("GET /robots.txt", func(http.ResponseWriter, *http.Request) {})
	for path, list := range map[string]string{
		"routes": "routes", "plugins": "plugins", "acls": "acls", "jwts": "jwt_secrets", "oauth2": "oauth2_credentials",
		"key-auths": "keyauth_credentials", "basic-auths": "basicauth_credentials", "hmac-auths": "hmacauth_credentials",
	} {
		mux.HandleFunc("GET /"+path, func(w http.ResponseWriter, _ *http.Request) {
			jsonReply(http.StatusOK, Entity{"data": luaList(s.Entities(list)), "next": nil}).write(w)
		})
	}
	mux.HandleFunc("POST /config", s.serveConfig)
	mux.HandleFunc("POST /schemas/{list}/validate", s.serveValidate)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { message(http.StatusNotFound, "Not found").write(w) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, values := range s.validator().Headers {
			if !slices.Equal(r.Header.Values(name), values) {
				message(http.StatusUnauthorized, "Invalid credentials").write(w)
				return
			}
		}
		mux.ServeHTTP(w, r)
	})
}

func (s *Server) validator() validator {
	s.mu.Lock()
	defer s.mu.Unlock()
	return validator{s.options, s.schemas}
}

func jsonReply(status int, body Entity) Reply {
	text, err := json.Marshal(body)
	if err != nil {
		panic(err) // every body is built from decoded JSON
	}
	return Reply{Status: status, Header: http.Header{"Content-Type": {"application/json; charset=utf-8"}}, Body: string(text)}
}

func message(status int, text string) Reply {
	return jsonReply(status, Entity{"message": text})
}

// page is an error as nginx words it.
func page(status int) Reply {
	const html = "<html>\r\n<head><title>%[1]d %[2]s</title></head>\r\n<body>\r\n<center><h1>%[1]d %[2]s</h1></center>\r\n</body>\r\n</html>\r\n"
	return Reply{status, http.Header{"Content-Type": {"text/html; charset=UTF-8"}}, fmt.Sprintf(html, status, http.StatusText(status))}
}

func internalError() Reply {
	return message(http.StatusInternalServerError, "An unexpected error occurred")
}

func (r Reply) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.Header)
	w.WriteHeader(r.Status)
	_, _ = io.WriteString(w, r.Body)
}

func (s *Server) serveRoot(w http.ResponseWriter, _ *http.Request) {
	v := s.validator()
	plugins := Entity{}
	for name, priority := range v.installed() {
		plugins[name] = Entity{"version": v.Version, "priority": priority}
	}
	edition := "community"
	if v.Enterprise {
		edition = "enterprise"
	}
	jsonReply(http.StatusOK, Entity{
		"version": v.Version,
		"edition": edition,
		"plugins": Entity{"available_on_server": plugins, "enabled_in_cluster": []string{}},
		"configuration": Entity{
			"database":         v.Database,
			"router_flavor":    v.Flavor,
			"untrusted_lua":    v.UntrustedLua,
			"port_maps":        luaList(v.PortMaps),
			"proxy_listeners":  listeners(v.ProxyListen),
			"stream_listeners": listeners(v.StreamListen),
		},
	}).write(w)
}

// luaList encodes as Kong does: Lua cannot tell an empty list from an empty object.
func luaList[T any](list []T) any {
	if len(list) == 0 {
		return Entity{}
	}
	return list
}

func listeners(listens []string) any {
	var list []Entity
	for _, listen := range listens {
		address, flags, _ := strings.Cut(listen, " ")
		host, portText, _ := net.SplitHostPort(address)
		port, _ := strconv.Atoi(portText)
		listener := Entity{"ip": host, "port": port, "listener": listen}
		for _, flag := range []string{"ssl", "udp", "http2"} {
			listener[flag] = slices.Contains(strings.Fields(flags), flag)
		}
		list = append(list, listener)
	}
	return luaList(list)
}

func (s *Server) serveStatus(w http.ResponseWriter, _ *http.Request) {
	status := Entity{"server": Entity{}}
	s.mu.Lock()
	if s.options.Database == "off" {
		status["configuration_hash"] = s.hash
	}
	s.mu.Unlock()
	jsonReply(http.StatusOK, status).write(w)
}

// serveTimers tells of one worker, which has no timers.
func (s *Server) serveTimers(w http.ResponseWriter, _ *http.Request) {
	jsonReply(http.StatusOK, Entity{"worker": Entity{"id": 0, "count": 1}}).write(w)
}

// serveList gives the entities as they were sent, in one page.
func (s *Server) serveConfig(w http.ResponseWriter, r *http.Request) {
	v := s.validator()
	body := bytes.NewBuffer(make([]byte, 0, max(0, min(r.ContentLength, v.BodyLimit))+bytes.MinRead))
	if _, err := body.ReadFrom(r.Body); err != nil {
		return
	}

	s.mu.Lock()
	s.posts++
	delay, current := s.delay, s.hash
	var scripted *Reply
	if len(s.script) > 0 {
		scripted, s.script = &s.script[0], s.script[1:]
	}
	s.mu.Unlock()
	select {
	case <-time.After(delay):
	case <-r.Context().Done():
		return
	}
	if scripted != nil {
		scripted.write(w)
		return
	}

	reply, config, hash := v.load(r, body.Bytes(), current)
	s.mu.Lock()
	switch {
	case r.Context().Err() != nil: // stopped meanwhile, and perhaps restarted empty
	case reply.Status == http.StatusCreated:
		s.config, s.hash = config, hash
		s.pushes++
	case reply.Status != http.StatusNotModified && !s.refusalsAllowed:
		s.t.Errorf("kongtest: unexpected refusal: %d %.4000s", reply.Status, reply.Body)
	}
	s.mu.Unlock()
	reply.write(w)
}

// load answers a push. With a 201 it returns the config and hash to store.
func (v validator) load(r *http.Request, body []byte, currentHash string) (_ Reply, config []byte, hash string) {
	if int64(len(body)) > v.BodyLimit {
		return page(http.StatusRequestEntityTooLarge), nil, ""
	}
	config, hash, ok := v.unwrap(r, body)
	switch {
	case !ok:
		return page(http.StatusUnsupportedMediaType), nil, ""
	case isJSON(r) && !v.NoValidation && len(body) > 0 && !json.Valid(body):
		return message(http.StatusBadRequest, "Cannot parse JSON body"), nil, ""
	case v.Database != "off":
		return message(http.StatusBadRequest, "this endpoint is only available when Kong is configured to not use a database"), nil, ""
	case len(config) == 0:
		return message(http.StatusBadRequest, "expected a declarative configuration"), nil, ""
	case r.URL.Query().Get("check_hash") == "1" && hash == currentHash:
		return Reply{Status: http.StatusNotModified}, nil, ""
	case v.NoValidation:
		return jsonReply(http.StatusCreated, Entity{}), config, hash
	}

	document, fault := parse(config)
	if fault != "" {
		return refusal(Entity{"error": "failed parsing declarative configuration: " + fault}, nil, false), nil, ""
	}
	entities := walk(document)
	if v.holdsScalars(document) || slices.ContainsFunc(entities, func(p placed) bool { return crashes(p.list, p.entity) }) {
		return internalError(), nil, ""
	}
	if fields := v.checkDocument(document, entities); len(fields) > 0 {
		flatten := slices.Contains([]string{"1", "true", "on", "yes"}, strings.ToLower(r.URL.Query().Get("flatten_errors")))
		return refusal(fields, document, flatten), nil, ""
	}
	if len(entities) == 0 {
		hash = emptyHash
	}
	stored := Entity{}
	for _, p := range entities {
		put(stored, p.entity, p.list, cmp.Or(p.id, randomID()))
	}
	return jsonReply(http.StatusCreated, stored), config, hash
}

var yamlError = regexp.MustCompile(`yaml: (?:line (\d+): )?(.*)`)

// parse tries JSON first, as Kong does. Go's YAML parser is a port of Kong's and
// has its words, but tells no column.
func parse(config []byte) (document Entity, fault string) {
	var value any
	if json.Unmarshal(config, &value) != nil {
		if parts := yamlError.FindStringSubmatch(fmt.Sprint(yaml.Unmarshal(config, &value))); parts != nil {
			return nil, cmp.Or(parts[1], "1") + ":1: " + parts[2]
		}
	}
	if document, _ = value.(Entity); document == nil {
		return nil, "expected an object"
	}
	return document, ""
}

func isJSON(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get("Content-Type"), "application/json")
}

// unwrap finds the config in a request, and the hash that Kong would give it.
func (v validator) unwrap(r *http.Request, body []byte) (config []byte, hash string, ok bool) {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch mediaType {
	case "text/yaml", "application/yaml":
		config = body
	case "application/json":
		var wrapper struct{ Config string }
		if v.NoValidation || json.Unmarshal(body, &wrapper) != nil || wrapper.Config == "" {
			// Kong hashes this form after filling in timestamps.
			return body, fmt.Sprintf("%x", md5.Sum([]byte(rand.Text()))), true
		}
		config = []byte(wrapper.Config)
	case "application/x-www-form-urlencoded", "multipart/form-data":
		r.Body = io.NopCloser(bytes.NewReader(body))
		config = []byte(r.PostFormValue("config"))
	default:
		return nil, "", false
	}
	return config, fmt.Sprintf("%x", md5.Sum(config)), true
}

func (s *Server) serveValidate(w http.ResponseWriter, r *http.Request) {
	v, list := s.validator(), r.PathValue("list")
	var entity Entity
	switch {
	case !isJSON(r):
		page(http.StatusUnsupportedMediaType).write(w)
	case json.NewDecoder(r.Body).Decode(&entity) != nil:
		message(http.StatusBadRequest, "Cannot parse JSON body").write(w)
	case !v.knows(list):
		message(http.StatusNotFound, "No entity named '"+list+"'").write(w)
	case crashes(list, entity):
		internalError().write(w)
	default:
		fields := v.checkEntity(list, entity, false)
		if len(fields) == 0 {
			message(http.StatusOK, "schema validation successful").write(w)
			return
		}
		violation(fields).write(w)
	}
}
