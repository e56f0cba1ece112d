package main

import (
	"fmt"
	"io"
	"log/slog"
)

// The levels that logr gives to V(1) and V(2).
const (
	levelDebug slog.Level = -1
	levelTrace slog.Level = -2
)

func newLogger(w io.Writer, level, format string) (*slog.Logger, error) {
	least, ok := map[string]slog.Level{"error": slog.LevelError, "info": slog.LevelInfo, "debug": levelDebug, "trace": levelTrace}[level]
	if !ok {
		return nil, fmt.Errorf("--log-level: %q is none of error, info, debug and trace", level)
	}
	options := &slog.HandlerOptions{Level: least, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		switch a.Value.Any() {
		case levelDebug:
			a.Value = slog.StringValue("DEBUG")
		case levelTrace:
			a.Value = slog.StringValue("TRACE")
		}
		return a
	}}
	switch format {
	case "text":
		return slog.New(slog.NewTextHandler(w, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(w, options)), nil
	}
	return nil, fmt.Errorf("--log-format: %q is neither text nor json", format)
}
