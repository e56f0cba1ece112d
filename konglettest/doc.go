// Package konglettest tests a [konglet.Controller], and the loops that a host registers
// with it, on a Kubernetes API server that lives in memory.
//
// A [Table] runs rows, each of which changes the cluster step by step and says what must
// follow. It runs inside testing/synctest, where polls and retries take no real time. The
// [Server] can also be used alone, since it needs no process and no socket.
//
// The Server has discovery, get, list and watch with selectors, create, update, merge patch,
// server-side apply and delete, for the common built-in kinds and for any whose CRD it holds.
// It has preconditions, finalizers, garbage collection, generations and the status subresource,
// and prunes and defaults by a CRD's schema. One table of requests holds it and a real
// kube-apiserver to the same answers. These differences remain:
//
//   - Only metadata is validated, and the types of a built-in kind's fields. There is no
//     admission, RBAC or quota, and no field is immutable.
//   - Built-in kinds get no defaults, but for a Secret's type and a Namespace's name label.
//   - No controller runs but the garbage collector, which finishes within the write that gave it
//     work. A Deployment makes no Pods, and a Pod is deleted with no grace period.
//   - A namespace need not exist, and deleting one leaves its objects.
//   - A CRD is served at once and gets no status. Its versions share their objects unconverted,
//     and its defaults reach an object only when that is written.
//   - managedFields start with an object's first server-side apply, and have no times.
//   - Server-side apply merges a custom kind's lists as its schema says. With no schema, as for
//     the CRDs of [Server.Install], it replaces them whole, but for those in metadata. A built-in
//     kind's lists are merged as for strategic merge patch, which is the same for containers,
//     env, ports and volumes, and differs for a few others.
//   - It speaks only JSON, sends a list in one page, and answers a deletion with a Status. It
//     refuses a dry run, a streamed list, JSON patch, strategic merge patch, deleting a
//     collection, and any subresource but status.
package konglettest
