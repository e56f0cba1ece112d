// Package contract holds konglettest's API server to a real one. Both get the requests in
// testdata/rows, and must give the same answers and the same watch events.
//
// The differences that remain are listed in the doc of [github.com/konglet/konglet/konglettest].
// The comparison leaves out what those touch: managedFields, the text of errors, and the
// fields of a built-in kind that a row does not ask to see.
package contract
