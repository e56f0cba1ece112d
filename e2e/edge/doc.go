// Package edge is the traffic side of the harness: Kong, the pods behind it, a
// client in front of it, and the network between them.
//
// If there is a kong on PATH, [Isolate] moves the program into a network
// namespace of its own, where pods have real addresses and no packet can leave.
// Otherwise the network is in memory, and a [Proxy] is package proxymodel behind
// the stand-in for Kong's Admin API. NO_KONG=1 asks for that in any case.
package edge
