// Package konglet is a Kubernetes controller small enough to live inside a Kong
// sidecar, or inside any other Go program. It is built on client-go's informers
// and workqueues, without controller-runtime, and keeps no global state.
//
// [New] makes a [Controller], and [Controller.Run] runs it. It waits for CRDs,
// which may come and go, accepts GatewayClasses, resolves Gateway API, Ingress
// and Kong's CRDs, and writes their status.
//
// # Configuring a proxy
//
// What should be served is a [Snapshot], which goes to the [DataPlane] in the
// [Config]. The package github.com/konglet/konglet/kong has the one for Kong.
// Nothing is called Programmed before the DataPlane has accepted it. [Translate]
// does the same work on manifests, with no cluster.
//
// An [Extension] adds a kind of your own to what is served, as a filter or a policy.
//
// # Running your own kinds
//
// A [Cache] holds the objects of a [Kind], in your own struct and with no
// scheme. A [Loop] reconciles them for as long as their CRD is installed, woken
// by changes that pass its [Predicate] values and by any [Trigger].
// [Controller.Register] adds loops. A Cache also writes its kind, and shows those
// writes at once. [NewWebhookHandler] serves admission and
// conversion webhooks for the same types.
//
// # Caveats
//
// Cached objects and Snapshots are shared and must not be changed. Unknown is
// never taken for empty: until every kind is synced or known to be absent,
// nothing is applied, and [Controller.Ready] says what is being waited for.
package konglet
