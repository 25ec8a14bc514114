package extender

import (
	"context"
	"errors"
	"fmt"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	probeTimeout = 15 * time.Second
	syncTimeout  = 5 * time.Minute
)

// connect returns a client for core/v1. It avoids clientcmd's usual loaders, which fall back on
// $KUBECONFIG, the home directory or the pod's service account.
func connect(kubeconfig string) (*rest.RESTClient, error) {
	if kubeconfig == "" {
		return nil, errors.New("no file is named")
	}
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}).Load()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("it has no current-context that names a cluster")
	}
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := core.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config.APIPath = "/api"
	config.GroupVersion = &core.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	config.UserAgent = "stowage"
	config.QPS = 50 // A list of 150,000 pods has 300 pages.
	config.Burst = 100
	return rest.RESTClientFor(config)
}

// watch keeps the view current until ctx ends, and returns once the view is complete.
func watch(parent context.Context, client *rest.RESTClient, v *view) error {
	for _, resource := range []string{"nodes", "pods"} {
		if err := probe(parent, client, resource); err != nil {
			return fmt.Errorf("cannot list and watch %s: %w", resource, err)
		}
	}
	unfinished := fields.ParseSelectorOrDie("status.phase!=Succeeded,status.phase!=Failed")
	nodes := informer(cache.NewListWatchFromClient(client, "nodes", "", fields.Everything()), &core.Node{}, slimNode, v.setNode, v.removeNode)
	pods := informer(cache.NewListWatchFromClient(client, "pods", "", unfinished), &core.Pod{}, slimPod, v.setPod, v.removePod)

	ctx, stop := context.WithCancelCause(parent)
	limit := time.AfterFunc(syncTimeout, func() { stop(fmt.Errorf("the API server took over %v", syncTimeout)) })
	defer limit.Stop()
	go nodes.RunWithContext(ctx)
	go pods.RunWithContext(ctx)
	if !cache.WaitForCacheSync(ctx.Done(), nodes.HasSynced, pods.HasSynced) {
		return fmt.Errorf("reading nodes and pods: %w", context.Cause(ctx))
	}
	return nil
}

// probe finds a wrong address or a missing permission, which an informer would retry for ever.
func probe(ctx context.Context, client *rest.RESTClient, resource string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if err := client.Get().Resource(resource).Param("limit", "1").Do(ctx).Error(); err != nil {
		return err
	}
	stream, err := client.Get().Resource(resource).Param("watch", "true").Stream(ctx)
	if err != nil {
		return err
	}
	return stream.Close()
}

// informer follows one kind of object, and stores only the slim form of each.
func informer[Whole runtime.Object, Slim any](source *cache.ListWatch, kind Whole, slim func(Whole) Slim,
	set func(Slim), remove func(Slim)) cache.Controller {
	_, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: source,
		ObjectType:    kind,
		Transform: func(object any) (any, error) {
			if whole, ok := object.(Whole); ok {
				return slim(whole), nil
			}
			return object, nil
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { set(object.(Slim)) },
			UpdateFunc: func(_, object any) { set(object.(Slim)) },
			DeleteFunc: func(object any) {
				if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
					object = missed.Obj
				}
				if gone, ok := object.(Slim); ok {
					remove(gone)
				}
			},
		},
	})
	return controller
}
