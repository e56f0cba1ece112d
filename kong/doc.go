// Package kong is Konglet's data plane for DB-less Kong, 3.4 or later.
//
// [New] returns a [DataPlane] to put in a konglet.Config. It asks each Kong for
// its version, router and plugins, encodes each Snapshot to suit, and pushes it
// to the Admin API. If Kong refuses a config, the objects at fault are set aside
// and the rest is pushed. A Kong that restarts gets its config again.
//
// A Kong that has loaded [PluginFiles] is sent only what has changed.
//
// [DataPlane.DiscoveryLoop] finds the Kongs behind a Service.
//
// [Encode] and [Capabilities] give the same config with no Kong at hand.
//
// Kong's replies repeat the secrets that it was sent, so none is logged, and the
// reasons taken from them are scrubbed.
package kong
