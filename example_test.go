package konglet_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/stdr"
	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
)

// The docs quote this file. e2e/embedding builds each example as a program, and runs it
// on a real API server.

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// The smallest host accepts GatewayClasses, from whenever their CRD arrives.
func Example() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	rest, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	check(err)

	controller, err := konglet.New(konglet.Config{REST: rest, ControllerName: "example.com/host"})
	check(err)
	check(controller.Run(ctx))
}

// A sidecar keeps the Kong beside it configured.
func Example_kongSidecar() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	rest, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	check(err)
	logger := stdr.New(log.Default())

	proxy, err := kong.New(kong.Config{
		AdminURLs: []string{os.Getenv("KONG_ADMIN_URL")},
		Logger:    logger,
	})
	check(err)
	namespace := os.Getenv("POD_NAMESPACE")
	controller, err := konglet.New(konglet.Config{
		REST:      rest,
		DataPlane: proxy,
		Logger:    logger,
		// Gateways get this Service's addresses.
		Publish: konglet.Publish{Service: konglet.Key{Namespace: namespace, Name: "kong-proxy"}},
		// Every replica configures its own Kong, and one writes status.
		Lease: konglet.Key{Namespace: namespace, Name: "kong-leader"},
	})
	check(err)
	check(controller.Run(ctx))
}

type Status struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

type Cluster struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            Status `json:"status"`
}

type Work struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Manifests []map[string]any `json:"manifests"`
	} `json:"spec"`
	Status Status `json:"status"`
}

func exampleKind(name, resource string) konglet.Kind {
	return konglet.Kind{Group: "example.com", Name: name, Resource: resource, Versions: []string{"v1"}}
}

// A controller for hosted clusters is woken by their Works, and by two families
// of Secrets that the host already watches.
func Example_hostedClusters() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	rest, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	check(err)
	client, err := dynamic.NewForConfig(rest)
	check(err)
	imports, kubeconfigs := secretInformer(ctx, client, "import"), secretInformer(ctx, client, "kubeconfig")

	const mode, suffix = "example.com/mode", "-hosted"
	clusters := konglet.NewCache[*Cluster](exampleKind("Cluster", "clusters"), nil)
	works := konglet.NewCache[*Work](exampleKind("Work", "works"), nil)

	reconcile := func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
		// Works and Secrets also wake clusters that are gone, or not hosted.
		cluster, err := clusters.Get(key)
		if apierrors.IsNotFound(err) || err == nil && !strings.EqualFold(cluster.Annotations[mode], "hosted") {
			return konglet.Result{}, nil
		} else if err != nil {
			return konglet.Result{}, err
		}
		logr.FromContextOrDiscard(ctx).Info("Checking the cluster")

		condition := konglet.ReadyCondition(cluster, "The cluster is imported")
		_, hasImport, _ := imports.GetStore().GetByKey(key.Name + "/import")
		_, hasKubeconfig, _ := kubeconfigs.GetStore().GetByKey(key.Name + "/kubeconfig")
		work, err := works.Get(konglet.Key{Namespace: "hosting", Name: key.Name + suffix})
		if !hasImport || !hasKubeconfig {
			condition = konglet.ReconcilingCondition(cluster, "Waiting for its Secrets")
		} else if err != nil || !meta.IsStatusConditionTrue(work.Status.Conditions, "Applied") {
			condition = konglet.ReconcilingCondition(cluster, "Waiting for its Work")
		}
		return konglet.Result{}, clusters.UpdateStatus(ctx, key, func(c *Cluster) {
			konglet.SetCondition(&c.Status.Conditions, condition)
		})
	}

	byName := func(w *Work) []konglet.Key { return []konglet.Key{{Name: strings.TrimSuffix(w.Name, suffix)}} }
	workChanged := konglet.FieldsChanged(func(w *Work) []any { return []any{w.Spec.Manifests, w.Status} })
	byNamespace := func(s *unstructured.Unstructured) []konglet.Key { return []konglet.Key{{Name: s.GetNamespace()}} }
	dataChanged := konglet.FieldsChanged(func(s *unstructured.Unstructured) any { return s.Object["data"] })

	controller, err := konglet.New(konglet.Config{REST: rest, HostLoopsOnly: true})
	check(err)
	check(controller.Register(konglet.NewLoop("hosted", clusters, reconcile, &konglet.LoopOptions{
		Workers:    4,
		Predicates: []konglet.Predicate{konglet.AnnotationEquals(mode, "hosted")},
		Triggers: []konglet.Trigger{
			konglet.On(works, byName, konglet.NameHasSuffix(suffix), workChanged),
			konglet.OnInformer(imports, byNamespace, dataChanged),
			konglet.OnInformer(kubeconfigs, byNamespace, dataChanged),
		},
	})))
	check(controller.Run(ctx))
}

// secretInformer is the host's own code. An informer from a clientset's factory
// would do as well.
func secretInformer(ctx context.Context, client dynamic.Interface, name string) cache.SharedInformer {
	secrets := client.Resource(corev1.SchemeGroupVersion.WithResource("secrets"))
	informer := cache.NewSharedInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = "metadata.name=" + name
			return secrets.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = "metadata.name=" + name
			return secrets.Watch(ctx, options)
		},
	}, &unstructured.Unstructured{}, 0)
	go informer.RunWithContext(ctx)
	return informer
}

type Database struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Gigabytes int `json:"gigabytes,omitempty"`
	} `json:"spec"`
	Status Status `json:"status"`
}

type Backup struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Database string `json:"database"`
	} `json:"spec"`
	Status Status `json:"status"`
}

func (b *Backup) database() konglet.Key {
	return konglet.Key{Namespace: b.Namespace, Name: b.Spec.Database}
}

type operator struct {
	databases *konglet.Cache[*Database]
	backups   *konglet.Cache[*Backup]
}

func newOperator() operator {
	return operator{
		databases: konglet.NewCache[*Database](exampleKind("Database", "databases"), nil),
		backups: konglet.NewCache(exampleKind("Backup", "backups"), &konglet.CacheOptions[*Backup]{
			Indexes: map[string]func(*Backup) []string{
				"database": func(b *Backup) []string { return []string{b.database().String()} },
			},
		}),
	}
}

func (o operator) databaseLoop() *konglet.Loop {
	reconcile := func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
		backups, err := o.backups.ByIndex("database", key.String())
		if err != nil {
			return konglet.Result{}, err
		}
		return konglet.Result{}, o.databases.UpdateStatus(ctx, key, func(d *Database) {
			konglet.SetCondition(&d.Status.Conditions, konglet.ReadyCondition(d, fmt.Sprint("Backups: ", len(backups))))
		})
	}
	return konglet.NewLoop("databases", o.databases, reconcile, &konglet.LoopOptions{
		Triggers: []konglet.Trigger{
			konglet.On(o.backups, func(b *Backup) []konglet.Key { return []konglet.Key{b.database()} }),
		},
	})
}

func (o operator) backupLoop() *konglet.Loop {
	reconcile := func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
		backup, err := o.backups.Get(key)
		if apierrors.IsNotFound(err) {
			return konglet.Result{}, nil
		} else if err != nil {
			return konglet.Result{}, err
		}
		condition := konglet.ReadyCondition(backup, "Scheduled")
		if _, err := o.databases.Get(backup.database()); err != nil {
			condition = konglet.FailedCondition(backup, err.Error())
			konglet.Emit(ctx, konglet.Event{Warning: true, Reason: "NoDatabase", Message: err.Error()})
		}
		return konglet.Result{}, o.backups.UpdateStatus(ctx, key, func(b *Backup) {
			konglet.SetCondition(&b.Status.Conditions, condition)
		})
	}
	return konglet.NewLoop("backups", o.backups, reconcile, &konglet.LoopOptions{
		Predicates: []konglet.Predicate{konglet.GenerationChanged()},
		Triggers:   []konglet.Trigger{konglet.OnIndexed(o.databases, o.backups, "database")},
		Delay:      konglet.Backoff{Resync: time.Hour}.Delay,
	})
}

func defaultDatabase(_ context.Context, change konglet.Admission[*Database]) error {
	if change.Object.Spec.Gigabytes == 0 {
		change.Object.Spec.Gigabytes = 10
	}
	return nil
}

func validateDatabase(_ context.Context, change konglet.Admission[*Database]) (warnings []string, err error) {
	if change.Old != nil && change.Object != nil && change.Object.Spec.Gigabytes < change.Old.Spec.Gigabytes {
		return nil, errors.New("a database cannot shrink")
	}
	return nil, nil
}

// An operator registers several kinds at once, with an index, webhooks, Events
// and conditions.
func Example_severalKinds() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	rest, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	check(err)
	logger := stdr.New(log.Default())

	controller, err := konglet.New(konglet.Config{REST: rest, Logger: logger, HostLoopsOnly: true})
	check(err)
	o := newOperator()
	check(controller.Register(o.databaseLoop(), o.backupLoop()))

	webhooks, err := konglet.NewWebhookHandler(logger,
		konglet.DefaultingWebhook(exampleKind("Database", "databases"), defaultDatabase),
		konglet.ValidatingWebhook(exampleKind("Database", "databases"), validateDatabase),
	)
	check(err)
	listener, err := net.Listen("tcp", os.Getenv("WEBHOOK_ADDRESS"))
	check(err)
	certificate := func() (tls.Certificate, error) {
		return tls.LoadX509KeyPair(os.Getenv("TLS_CERT_FILE"), os.Getenv("TLS_KEY_FILE"))
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return controller.Run(ctx) })
	group.Go(func() error { return konglet.ServeTLS(ctx, logger, listener, webhooks, certificate) })
	check(group.Wait())
}

func TestBackupNeedsItsDatabase(t *testing.T) {
	for _, tt := range []struct {
		database, wantReason string
		wantEvents           int
	}{
		{database: "orders", wantReason: "Ready"},
		{database: "missing", wantReason: "Failed", wantEvents: 1},
	} {
		t.Run(tt.database, func(t *testing.T) {
			key := konglet.Key{Namespace: "shop", Name: "nightly"}
			backup := &Backup{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
			backup.Spec.Database = tt.database
			o := newOperator()
			o.backups.Seed(backup)
			o.databases.Seed(&Database{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "orders"}})

			_, events, err := o.backupLoop().Try(t.Context(), key)
			if err != nil || len(events) != tt.wantEvents {
				t.Fatalf("got error %v and Events %v", err, events)
			}
			got, _ := o.backups.Get(key)
			if ready := meta.FindStatusCondition(got.Status.Conditions, "Ready"); ready == nil || ready.Reason != tt.wantReason {
				t.Errorf("got %v, want the reason %s", ready, tt.wantReason)
			}
		})
	}
}

type routePrinter struct{}

func (routePrinter) Watch(_ context.Context, changed func(konglet.ProxyState)) {
	changed(konglet.ProxyState{Capabilities: &konglet.Capabilities{}})
}

func (routePrinter) Apply(_ context.Context, snapshot *konglet.Snapshot) (konglet.Report, error) {
	for _, route := range snapshot.Routes {
		fmt.Println("serving", route.Source)
	}
	return konglet.Report{}, nil
}

// A data plane needs two methods. This one prints what it is asked to serve.
func ExampleDataPlane() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	rest, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	check(err)

	controller, err := konglet.New(konglet.Config{REST: rest, DataPlane: routePrinter{}})
	check(err)
	check(controller.Run(ctx))
}
