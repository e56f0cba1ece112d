package main

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"
)

// These are for builds outside a checkout: -ldflags "-X main.version=V -X main.commit=C".
var version, commit string

// describeBuild returns, for example, "v1.0.0 (commit 1a2b3c, go1.26.8)".
func describeBuild() string {
	var module, revision, modified string
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
		for _, s := range info.Settings {
			if s.Key == "vcs.revision" {
				revision = s.Value
			} else if s.Key == "vcs.modified" && s.Value == "true" {
				modified = " with changes"
			}
		}
	}
	// go install has no checkout, but a pseudo-version ends in a time and the commit.
	if m := regexp.MustCompile(`\d{14}-([0-9a-f]{12})$`).FindStringSubmatch(module); m != nil && revision == "" {
		revision = m[1]
	}
	return fmt.Sprintf("%s (commit %s, %s)", cmp.Or(version, module, "(devel)"), cmp.Or(commit, revision+modified, "unknown"), runtime.Version())
}
