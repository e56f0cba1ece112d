# From the top of the checkout:
#   docker buildx build -f deploy/Dockerfile --platform linux/amd64,linux/arm64 \
#     --build-arg COMMIT=$(git rev-parse HEAD) -t konglet .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY *.go ./
COPY kong kong
COPY cmd cmd
COPY scripts scripts
ARG TARGETOS TARGETARCH VERSION COMMIT
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH scripts/with-modules.sh patched go build -trimpath \
    -ldflags "-s -w -X main.version=$VERSION -X main.commit=$COMMIT" -o /konglet ./cmd/konglet

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /konglet /konglet
USER 65532:65532
ENTRYPOINT ["/konglet"]
