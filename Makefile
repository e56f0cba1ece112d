# docs/testing.md says what each target needs.

MODULES := $(dir $(shell git ls-files --cached --others --exclude-standard go.mod '*/go.mod'))

# Packages run one at a time, because they build and install into the same .tools/.
E2E_TEST := go test -C e2e -count=1 -p=1 -timeout=40m

# go.mod names the oldest modules that work, and the binary should have their fixes.
PATCHED := scripts/with-modules.sh patched

.PHONY: build
build:
	CGO_ENABLED=0 $(PATCHED) go build -trimpath -o bin/ ./cmd/konglet

.PHONY: lint
lint:
	@unformatted=$$(gofmt -l $$(git ls-files --cached --others --exclude-standard '*.go')) && \
		test -z "$$unformatted" || { echo "Run gofmt -w on:" $$unformatted; exit 1; }
	for module in $(MODULES); do (cd $$module && go vet -tags=conformance ./... && golangci-lint run ./...) || exit 1; done

.PHONY: test unit smoke traffic e2e
test: unit smoke traffic

# The race detector needs cgo, and so a C compiler.
unit:
	go test $(if $(filter 1,$(shell go env CGO_ENABLED)),-race) -timeout=30m ./...

# make unit tests the bottom of the range of modules in README.md, and this the top.
.PHONY: newest
newest:
	scripts/with-modules.sh newest go test -timeout=30m ./...

# These tell the main story on a real API server. make e2e runs all the others.
SMOKE := \
	TestFromNoCRDsToAConfiguredKong \
	TestOnlyOurClassesAreAccepted \
	TestErasedStatusIsWrittenAgain \
	TestEndpointChangesReachKongWithNoWrite \
	TestSecretIsReadOnlyWhileSomethingRefersToIt \
	TestEachOfKongsKindsIsServedOrSaysWhyNot \
	TestBadRouteIsReportedAndItsNeighbourGetsItsAddress \
	TestLeaseIsHandedOverOnShutdown \
	TestExpiredWatchIsMadeGoodByAList \
	TestExampleSidecarConfiguresKong \
	TestTwoControllersInOneProcess
SMOKE_PATTERN := ^($(shell echo $(SMOKE) | tr ' ' '|'))$$

# go test would pass over a name that matches nothing, so each is looked up first.
# The tests mostly wait, so more of them run at once than there may be cores.
smoke:
	@for name in $(SMOKE); do \
		grep -q "^func $$name(" e2e/*_test.go e2e/embedding/*_test.go || { echo "SMOKE names $$name, which is no test"; exit 1; }; \
	done
	$(E2E_TEST) -parallel=3 -run='$(SMOKE_PATTERN)' . ./embedding

e2e:
	$(E2E_TEST) -parallel=4 -skip='$(SMOKE_PATTERN)' $$(go list -C e2e ./... | grep -v '/traffic$$')

# Traffic goes through real Kong if there is one and NO_KONG is not set. Otherwise
# it goes through the model, whose router npm installs.
MODEL := e2e/proxymodel/node_modules
REAL_KONG := $(if $(NO_KONG),,$(shell command -v kong))
MODEL_TOOLS := $(and $(shell command -v npm),$(shell command -v luajit))

# Run in its own folder, a package prints its last lines even when it passes.
traffic: $(if $(REAL_KONG),,$(if $(MODEL_TOOLS),$(MODEL)))
	go test -C e2e/traffic -count=1 -timeout=30m

# Gateway API's suite and the precedence property.
.PHONY: conformance model
conformance: $(if $(REAL_KONG),,$(MODEL))
	go test -C e2e/conformance -count=1 -timeout=80m -tags=conformance -parallel=8

# The model's own tests.
model: $(MODEL)
	$(E2E_TEST) -tags=conformance ./proxymodel

$(MODEL): e2e/proxymodel/package-lock.json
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

# docs/performance.md has the method. BENCH_FLAGS='-only=latency -routes=500' runs one part, small.
.PHONY: bench bench-change bench-promises
bench:
	go run -C e2e ./bench $(BENCH_FLAGS)

# Konglet's own work for each kind of change, with no API server and no Kong.
bench-change:
	go test -run='^$$' -bench=OneChange -benchtime=100ms -timeout=30m . ./kong

# Fails if a delay that the docs promise is missed, so it needs an idle machine.
bench-promises:
	$(E2E_TEST) -run='^$$' -bench=Promises -benchtime=1x . ./embedding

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
		CGO_ENABLED=0 GOOS=linux GOARCH=$$arch $(PATCHED) go build -trimpath -o $(DIST)/$$name/ \
			-ldflags='-s -w -X main.version=$(VERSION) -X main.commit=$(COMMIT)' ./cmd/konglet && \
		cp LICENSE README.md $(DIST)/$$name && \
		tar -C $(DIST) -czf $(DIST)/$$name.tar.gz $$name && rm -r $(DIST)/$$name || exit 1; \
	done
	cd $(DIST) && sha256sum *.tar.gz > SHA256SUMS

# Random edits and restarts, and then more seeds of the properties than make e2e tries.
# The same seed makes the same choices.
SOAK_TIME ?= 10m
SOAK_SEED ?= $(shell date +%s)
SOAK_SEEDS ?= 500
.PHONY: soak
soak:
	$(E2E_TEST) -timeout=0 -v -run='^TestSoak$$' . -soak.time=$(SOAK_TIME) -soak.seed=$(SOAK_SEED)
	$(E2E_TEST) -timeout=0 ./property -seed=$(SOAK_SEED) -seeds=$(SOAK_SEEDS)
	$(E2E_TEST) -timeout=0 ./commands -run=AgreeWithKong -seed=$(SOAK_SEED) -seeds=$$(($(SOAK_SEEDS) / 10 + 1))
