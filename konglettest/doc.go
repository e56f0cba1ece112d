// Package konglettest has a Kubernetes API server that lives in memory, for testing
// a [konglet.Controller] and the loops that are registered with it.
//
// It needs no process and no socket, so it also works inside testing/synctest, where
// a minute of polls and retries passes in milliseconds.
//
// It serves discovery, get, list, watch, create, update, merge patch and delete, in
// JSON, for a few built-in kinds and for any whose CustomResourceDefinition it holds.
// It keeps UIDs, generations, resource versions and the status subresource as a real
// server does. It does not validate, default or prune objects, and has no admission,
// finalizers, garbage collection, pages or streamed lists. All versions of a kind
// have the same fields.
package konglettest
