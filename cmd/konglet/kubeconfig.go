package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// apiOptions say how to reach the API server.
type apiOptions struct {
	kubeconfig, host string
	qps              float32
	burst            int
}

func (a apiOptions) config(getenv func(string) string) (*rest.Config, error) {
	var config *rest.Config
	var err error
	switch {
	case a.kubeconfig != "":
		config, err = a.load(&clientcmd.ClientConfigLoadingRules{ExplicitPath: a.kubeconfig})
	case getenv("KUBECONFIG") != "":
		config, err = a.load(&clientcmd.ClientConfigLoadingRules{Precedence: filepath.SplitList(getenv("KUBECONFIG"))})
	case getenv("KUBERNETES_SERVICE_HOST") != "":
		config, err = rest.InClusterConfig()
		if err != nil {
			err = fmt.Errorf("the pod's service account: %w", err)
		} else if a.host != "" {
			config.Host = a.host
		}
	default:
		config, err = a.load(&clientcmd.ClientConfigLoadingRules{Precedence: []string{filepath.Join(getenv("HOME"), ".kube", "config")}})
	}
	if err != nil {
		return nil, err
	}
	config.UserAgent = "konglet"
	if a.qps > 0 {
		config.QPS, config.Burst = a.qps, a.burst
	}
	return config, nil
}

func (a apiOptions) load(rules *clientcmd.ClientConfigLoadingRules) (config *rest.Config, err error) {
	merged, err := rules.Load()
	if err == nil {
		overrides := new(clientcmd.ConfigOverrides)
		overrides.ClusterInfo.Server = a.host
		config, err = clientcmd.NewNonInteractiveClientConfig(*merged, "", overrides, nil).ClientConfig()
	}
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("it is missing or names no cluster; give --kubeconfig, or run in a pod")
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig %s: %w", strings.Join(rules.GetLoadingPrecedence(), ", "), err)
	}
	return config, nil
}
