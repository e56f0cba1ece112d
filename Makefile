# docs/testing.md says what each target needs.

MODULES := $(dir $(shell git ls-files --cached --others --exclude-standard go.mod '*/go.mod'))

# Packages run one at a time, because some tests hold Konglet to a time limit.
E2E_TEST := go test -C e2e -count=1 -p=1 -timeout=40m

.PHONY: build
build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/konglet

.PHONY: lint
lint:
	@unformatted=$$(gofmt -l $$(git ls-files --cached --others --exclude-standard '*.go')) && \
		test -z "$$unformatted" || { echo "Run gofmt -w on:" $$unformatted; exit 1; }
	for module in $(MODULES); do (cd $$module && go vet -tags=conformance ./... && golangci-lint run ./...) || exit 1; done

.PHONY: test unit e2e
test: unit e2e

unit:
	go test -race ./...

e2e:
	$(E2E_TEST) ./...

# Gateway API's suite and the precedence property, on Kong's router and a model of its proxy.
.PHONY: conformance
conformance: e2e/proxymodel/node_modules
	$(E2E_TEST) -tags=conformance -parallel=8 ./proxymodel ./conformance ./lua

e2e/proxymodel/node_modules: e2e/proxymodel/package-lock.json
	npm ci --prefix e2e/proxymodel --ignore-scripts --no-audit --no-fund
	touch $@

# Builds the smallest host outside the checkout, and holds it to its limits.
.PHONY: footprint
footprint:
	$(E2E_TEST) ./embedding -v -run=Footprint -footprint

# KEEP=1 leaves the cluster up and prints its kubeconfig.
.PHONY: demo
demo:
	@go build -C e2e -o ../.tools/ ./demo
	@.tools/demo $(if $(filter-out 0,$(KEEP)),-keep)

# docs/performance.md has the method. BENCH_FLAGS=-scale=0 leaves out the slowest part.
.PHONY: bench
bench:
	go test -run='^$$' -bench=OneChange .
	go run -C e2e ./bench $(BENCH_FLAGS)

.PHONY: apidiff
apidiff:
	scripts/apidiff.sh

COMMIT = $(shell git describe --always --abbrev=40 --dirty --exclude='*')
VERSION = $(shell git describe --tags --always --dirty)
DIST = dist

.PHONY: dist
dist:
	for arch in amd64 arm64; do \
		name=konglet_$(VERSION)_linux_$$arch && \
		CGO_ENABLED=0 GOOS=linux GOARCH=$$arch go build -trimpath -o $(DIST)/$$name/ \
			-ldflags='-s -w -X main.version=$(VERSION) -X main.commit=$(COMMIT)' ./cmd/konglet && \
		cp LICENSE README.md $(DIST)/$$name && \
		tar -C $(DIST) -czf $(DIST)/$$name.tar.gz $$name && rm -r $(DIST)/$$name || exit 1; \
	done
	cd $(DIST) && sha256sum *.tar.gz > SHA256SUMS

# Random edits and restarts. The same seed makes the same choices.
SOAK_TIME ?= 10m
SOAK_SEED ?= $(shell date +%s)
.PHONY: soak
soak:
	$(E2E_TEST) -timeout=0 -v -run='^TestSoak$$' . -soak.time=$(SOAK_TIME) -soak.seed=$(SOAK_SEED)
