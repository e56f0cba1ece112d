package kong

import (
	"fmt"
	"slices"
)

// postFunctionPriority is the lowest of Kong's bundled plugins.
const postFunctionPriority = -1000

// canPartPools reports whether lua/trust.lua is safe on this Kong. It leans on
// the internals of open-source Kong 3.4 to 3.9, and must be the last code to run
// before a request is proxied. A Kong whose plugins are unknown, as when the file
// is the only output, may meet neither condition, or be unable to run it at all.
func (p profile) canPartPools() bool {
	return p.plugins != nil && p.runsLua(postFunction) && !p.enterprise && !p.since(10) && !p.latePlugins
}

// partPools keeps a service that verifies its backend from using connections that
// were checked against other authorities, or not at all.
//
// Kong checks a certificate only when it connects, and up to 3.9 it pools
// connections by address, server name and client certificate alone.
func (f *filterPlan) partPools(s *servicePlan) error {
	if s.Protocol != "https" || !valueOf(s.TLSVerify) || !f.profile.canPartPools() {
		return nil
	}
	var trust []string
	for _, ca := range s.tls.CACertificates {
		trust = append(trust, fmt.Sprint(caDigest(ca)))
	}
	slices.Sort(trust)
	if depth := s.TLSVerifyDepth; depth != nil {
		trust = append(trust, fmt.Sprint("depth ", *depth))
	}
	return f.snippet("verifying a backend", postFunction, "access", trustLua, "trust="+luaString(fmt.Sprintf("trust-%016x", digest(trust...))))
}
