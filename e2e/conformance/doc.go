// Package conformance holds the tests behind `make conformance`: Gateway API's
// official suite, and a property test of precedence. Status is judged on a real
// API server. Traffic goes through real Kong if there is one, with each of its
// routers, and otherwise through the model.
package conformance
