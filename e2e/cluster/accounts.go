package cluster

import (
	"fmt"
	"path/filepath"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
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
	issued, err := create(t, accounts, &authenticationv1.TokenRequest{
		TypeMeta:   metav1.TypeMeta{APIVersion: "authentication.k8s.io/v1", Kind: "TokenRequest"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))},
	}, "token")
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

// LeastPrivilege returns a config for an account in namespace "konglet" that has
// exactly what "konglet rbac" prints for the flags. Its roles and bindings take
// its name, which should be new to the cluster.
func (c *Cluster) LeastPrivilege(t T, account string, flags ...string) *rest.Config {
	t.Helper()
	manifests, err := output("", Binary(t), append([]string{"rbac", "--service-account=konglet/" + account}, flags...)...)
	must(t, err)
	c.ApplyRoles(t, "konglet", account, manifests)
	return c.ServiceAccount(t, "konglet", account)
}

// ApplyRoles applies roles and their bindings to a service account, and waits
// until they are in force. The server authorizes from a cache, which lags.
func (c *Cluster) ApplyRoles(t T, namespace, account, manifests string) {
	t.Helper()
	c.Apply(t, manifests)
	objects, err := Decode(manifests)
	must(t, err)
	for _, object := range objects {
		role, err := convert[rbacv1.Role](object)
		must(t, err)
		if len(role.Rules) > 0 {
			c.AwaitAccess(t, namespace, account, role.Namespace, role.Rules[0], true)
		}
	}
}

// AwaitAccess waits until a service account is allowed, or is not, the first
// thing that a rule grants. The scope is a namespace, or empty for all.
func (c *Cluster) AwaitAccess(t T, namespace, account, scope string, rule rbacv1.PolicyRule, allowed bool) {
	t.Helper()
	user := "system:serviceaccount:" + namespace + ":" + account
	attributes := authorizationv1.ResourceAttributes{
		Namespace: scope, Verb: rule.Verbs[0], Group: rule.APIGroups[0], Resource: rule.Resources[0],
	}
	if len(rule.ResourceNames) > 0 {
		attributes.Name = rule.ResourceNames[0]
	}
	reviews := c.Dynamic.Resource(authorizationv1.SchemeGroupVersion.WithResource("subjectaccessreviews"))
	Eventually(t, "the roles are in force", func() error {
		review, err := create(t, reviews, &authorizationv1.SubjectAccessReview{
			TypeMeta: metav1.TypeMeta{APIVersion: "authorization.k8s.io/v1", Kind: "SubjectAccessReview"},
			Spec:     authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &attributes},
		})
		if err == nil && review.Status.Allowed != allowed {
			err = fmt.Errorf("whether %s may %s %s is still %t", user, attributes.Verb, attributes.Resource, !allowed)
		}
		return err
	})
}

func create[O any](t T, client dynamic.ResourceInterface, object *O, subresource ...string) (*O, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	reply, err := client.Create(t.Context(), &unstructured.Unstructured{Object: content}, metav1.CreateOptions{}, subresource...)
	if err != nil {
		return nil, err
	}
	return convert[O](reply)
}
