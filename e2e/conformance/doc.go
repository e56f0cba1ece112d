// Package conformance holds the tests behind `make conformance`: Gateway API's
// official suite, and a property test of precedence. Status is judged on a real
// API server, and traffic on Kong's router inside a model of the proxy. This is
// no conformance report for Kong.
package conformance
