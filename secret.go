package konglet

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
)

// fetchWorkers is how many Secrets are fetched at once.
const fetchWorkers = 8

var errNotFound = errors.New("not found")

// contents are the data of a Secret or ConfigMap. Those kinds are watched by
// metadata alone, and contents are held only while some rule reads them.
type contents struct {
	metav1.ObjectMeta
	// version is the resourceVersion of the metadata that prompted the fetch.
	version string
	data    map[string][]byte
	err     error
}

func contentsRef(ref ObjectRef) ObjectRef {
	ref.Kind += " contents"
	return ref
}

// contents returns the data of a Secret or ConfigMap. If they are not at hand it
// asks for them, and nothing is applied or written before they have been tried.
func (v *view) contents(ref ObjectRef) (map[string][]byte, error) {
	meta := get[Object](v, ref)
	if meta == nil {
		return nil, fmt.Errorf("%s: %w", ref, errNotFound)
	}
	held := get[*contents](v, contentsRef(ref))
	if held == nil || held.version != meta.GetResourceVersion() {
		v.resolver.unfetched[ref] = struct{}{}
	}
	switch {
	case held == nil:
		return nil, fmt.Errorf("%s: it could not be read", ref)
	case held.err != nil:
		return nil, fmt.Errorf("%s: %w", ref, held.err)
	}
	return held.data, nil
}

// fetchContents gets what rules have asked for, by way of fetch, and settles.
// After an error the rest stays on the list for the next call. One that is
// forbidden stays too, but stops no other, since the config goes out without it.
func (r *resolver) fetchContents(ctx context.Context, fetch func(context.Context, ObjectRef) (*contents, error)) error {
	var refusal error
	refused := map[ObjectRef]bool{}
	for r.settle(); len(r.unfetched) > len(refused); r.settle() {
		refs := slices.DeleteFunc(slices.Collect(maps.Keys(r.unfetched)), func(ref ObjectRef) bool { return refused[ref] })
		fetched, errs := make([]*contents, len(refs)), make([]error, len(refs))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(fetchWorkers)
		for i, ref := range refs {
			meta := r.cells[cellID{objects, ref}]
			if meta == nil || meta.object == nil || r.cells[cellID{objects, contentsRef(ref)}] == nil {
				delete(r.unfetched, ref) // It is gone, or no longer wanted.
				continue
			}
			group.Go(func() (err error) {
				if fetched[i], err = fetch(ctx, ref); err == nil {
					fetched[i].version = meta.object.GetResourceVersion()
				} else if errs[i] = fmt.Errorf("reading %s: %w", ref, err); !apierrors.IsForbidden(err) {
					return errs[i]
				}
				return nil
			})
		}
		err := group.Wait()
		for i, held := range fetched {
			if held != nil {
				delete(r.unfetched, refs[i])
				r.set(contentsRef(refs[i]), held)
			} else if errs[i] != nil {
				refused[refs[i]], refusal = true, errs[i]
			}
		}
		if err != nil {
			r.settle()
			return err
		}
	}
	return refusal
}

// fetchContents lists by name, because Kong's Helm chart grants list and watch
// on Secrets but not get.
func (a *api) fetchContents(ctx context.Context, kind Kind, key Key) (*contents, error) {
	from := collection{api: a, resource: kind.groupResource().WithVersion("v1"), namespace: key.Namespace}
	byName := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", key.Name).String()}
	reply := from.request(byName).Timeout(requestTimeout).Do(ctx)
	if kind.Name == kindSecret {
		var list struct {
			Items []struct {
				Data map[string][]byte `json:"data"`
			} `json:"items"`
		}
		if err := decodeReply(reply, &list); err != nil {
			return nil, err
		}
		if len(list.Items) == 0 {
			return &contents{err: errNotFound}, nil
		}
		return &contents{data: list.Items[0].Data}, nil
	}
	var list struct {
		Items []corev1.ConfigMap `json:"items"`
	}
	if err := decodeReply(reply, &list); err != nil {
		return nil, err
	}
	if len(list.Items) == 0 {
		return &contents{err: errNotFound}, nil
	}
	return configMapContents(&list.Items[0]), nil
}

func configMapContents(configMap *corev1.ConfigMap) *contents {
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for name, text := range configMap.Data {
		data[name] = []byte(text)
	}
	return &contents{data: data}
}

// certificate reads a TLS Secret. Its errors hold nothing from the Secret.
func (v *view) certificate(ref ObjectRef) (*Certificate, error) {
	data, err := v.contents(ref)
	if err != nil {
		return nil, err
	}
	chain, key := data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey]
	if len(chain) == 0 || len(key) == 0 {
		return nil, fmt.Errorf("%s: it lacks tls.crt or tls.key", ref)
	}
	if _, err := tls.X509KeyPair(chain, key); err != nil {
		return nil, fmt.Errorf("%s: tls.crt and tls.key are not a PEM certificate and its matching key", ref)
	}
	return &Certificate{Source: v.source(kindSecret, get[Object](v, ref)), Chain: pemBlocks(chain), Key: pemBlocks(key)}, nil
}

// pemBlocks drops the text around the blocks, which a proxy might read as
// something else, such as a reference to a vault.
func pemBlocks(text []byte) string {
	var blocks []byte
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, pem.EncodeToMemory(block)...)
	}
	return string(blocks)
}

// parseCAs splits a PEM bundle into its authorities.
func parseCAs(source Source, bundle []byte) (cas []*CACertificate, err error) {
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil || !certificate.IsCA {
			return nil, fmt.Errorf("%s: PEM block %d is not a CA's certificate", source.ObjectRef, len(cas)+1)
		}
		cas = append(cas, &CACertificate{Source: source, PEM: string(pem.EncodeToMemory(block)), NotAfter: certificate.NotAfter})
	}
	if len(cas) == 0 {
		return nil, fmt.Errorf("%s: it holds no PEM certificate", source.ObjectRef)
	}
	return cas, nil
}
