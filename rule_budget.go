package konglet

import "fmt"

// This file has the budgets of one object. Within a budget, work grows in step with
// the input. Past one, the object is refused before the work is done, and rule_guard.go
// says what that means for traffic. docs/kong-resources.md has the figures in a table.

const (
	// These bound any raw JSON. A plugin's config, ordering and patches share them.
	maxJSONBytes  = 1 << 20
	maxJSONValues = 1 << 16
	maxJSONDepth  = 64
	// maxYAMLBytes is lower, since its parser takes a hundred times the text in memory.
	maxYAMLBytes = 256 << 10

	maxConfigPatches = 1024
	maxPluginSecrets = 256

	// maxNameBytes is for a username, a custom ID, and a plugin's type and instance name.
	maxNameBytes       = 1024
	maxCredentialBytes = 64 << 10
	// maxConsumerRefs is for a consumer's credentials, and again for its groups.
	maxConsumerRefs = 1024

	// maxKeyBytes fits an RSA key of 16,384 bits. Checking a key takes more than linear time.
	maxKeyBytes   = 16 << 10
	maxChainBytes = 128 << 10
	// maxCAs is for one bundle, and for all that one backend trusts.
	maxCAs = 512
	// maxSubjectBytes is for the CAs that a listener checks clients against. A handshake lists
	// their names, and some clients fail it past 32 KiB, whatever host on the port they came for.
	maxSubjectBytes = 30 << 10

	maxAnnotationBytes   = 64 << 10
	maxListItems         = 256
	maxHeaderAnnotations = 64
	maxTagBytes          = 16 << 10

	maxServicePorts = 4096

	// maxHostPlugins is for one object of the host's kinds. Its plugins share the budget for JSON.
	maxHostPlugins   = 32
	maxPolicyTargets = 64

	maxIngressRules    = 5000
	maxIngressPaths    = 10000
	maxIngressTLSHosts = 5000

	// maxOwnListeners is for one Gateway or ListenerSet, and maxListeners for a Gateway
	// with all its ListenerSets.
	maxOwnListeners = 256
	maxListeners    = 10000

	// maxFaults and maxFaultBytes bound what is said about one object.
	maxFaults     = 32
	maxFaultBytes = 1000
)

// within returns an error if there are more of some things than their budget allows.
func within(count, budget int, things string) error {
	if count <= budget {
		return nil
	}
	return fmt.Errorf("it has more than the limit of %d %s", budget, things)
}
