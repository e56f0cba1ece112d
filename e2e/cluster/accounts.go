package cluster

import (
	"fmt"
	"path/filepath"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// ServiceAccount creates the account if need be, and returns a config with a
// new token for it. Deleting the account revokes the token.
func (c *Cluster) ServiceAccount(t T, namespace, name string) *rest.Config {
	t.Helper()
	c.Apply(t, fmt.Sprintf("apiVersion: v1\nkind: ServiceAccount\nmetadata: {namespace: %s, name: %s}", namespace, name))
	accounts, _, err := c.locate(t.Context(), "ServiceAccount", namespace+"/"+name)
	must(t, err)
	request := new(unstructured.Unstructured)
	request.SetGroupVersionKind(authenticationv1.SchemeGroupVersion.WithKind("TokenRequest"))
	request.SetName(name)
	must(t, unstructured.SetNestedField(request.Object, int64(24*60*60), "spec", "expirationSeconds"))
	reply, err := accounts.Create(t.Context(), request, metav1.CreateOptions{}, "token")
	must(t, err)
	issued, err := convert[authenticationv1.TokenRequest](reply)
	must(t, err)
	config := rest.CopyConfig(c.Config)
	config.BearerToken = issued.Status.Token
	return config
}

// Kubeconfig writes config's server and token, or token file, to a kubeconfig
// and returns its path.
func Kubeconfig(t T, config *rest.Config) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"local": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"local": {Token: config.BearerToken, TokenFile: config.BearerTokenFile}},
		Contexts:       map[string]*clientcmdapi.Context{"local": {Cluster: "local", AuthInfo: "local"}},
		CurrentContext: "local",
	}, path))
	return path
}
