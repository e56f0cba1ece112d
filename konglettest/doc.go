// Package konglettest has a Kubernetes API server that lives in memory, for testing
// a [konglet.Controller] and the loops that are registered with it.
//
// It needs no process and no socket, so it also works inside testing/synctest, where
// a minute of polls and retries passes in milliseconds.
//
// It serves discovery, get, list, watch, create, update, merge patch and delete, in
// JSON, for a few built-in kinds and for any whose CustomResourceDefinition it holds.
// Every kind behaves like a custom resource: a change outside metadata and status raises
// the generation, and an update must carry the current resource version.
//
// It does not validate, default or prune objects, and has no admission, finalizers,
// garbage collection or pages. All versions of a kind have the same fields. It refuses a
// dry run, a streamed list, and a watch that has a label selector or does not start from
// the resource version of a list.
package konglettest
