package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"time"
)

// This file gives Kong configs with no cluster and no sidecar, for the measures of Kong alone.

// translate returns the config that a release of Konglet makes of a load.
func (b *bench) translate(konglet binary, s shape, routes int, flags ...string) []byte {
	var complaints bytes.Buffer
	cmd := exec.CommandContext(b.t.Context(), b.path(konglet), append([]string{"translate", "-f", "-", "--kong-router-flavor=expressions"}, flags...)...)
	// YAML takes JSON, but not tabs.
	manifests := strings.ReplaceAll(strings.Join(append(s.base(), s.objects(0, routes)...), "\n---\n"), "\t", " ")
	cmd.Stdin, cmd.Stderr = strings.NewReader(manifests), &complaints
	config, err := cmd.Output()
	if err != nil {
		b.t.Fatalf("%s: %v\n%s", cmd, err, &complaints)
	}
	return config
}

// A pushCost is the seconds until every worker serves a config, and those of Kong's CPU until it rests.
type pushCost struct{ wall, cpu float64 }

func (b *bench) push(k *proxy, config []byte, served sign) pushCost {
	b.refuteSign(k, served)
	read, began := b.meter(k), time.Now()
	post, err := http.NewRequestWithContext(b.t.Context(), http.MethodPost, k.AdminURL+"/config", bytes.NewReader(config))
	b.must(err)
	post.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(post)
	b.must(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusCreated {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 1000)) // The status says enough.
		b.t.Fatalf("Kong answers a config with %s: %s", response.Status, reason)
	}
	_, err = io.Copy(io.Discard, response.Body)
	b.must(err)
	b.awaitSign(k, served)
	wall := time.Since(began)
	b.awaitRest(k)
	return pushCost{wall.Seconds(), sum(read().cpu)}
}

// pushEdited pushes a config in which the first route has a host that is new for each n.
func (b *bench) pushEdited(k *proxy, config []byte, n int) pushCost {
	old := shape{}.request(0)
	edited := request{host: fmt.Sprintf("edit-%d.example.com", n), path: old.path}
	return b.push(k, bytes.ReplaceAll(config, []byte(old.host), []byte(edited.host)), answers(edited, http.StatusOK))
}
