package kubernetes_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/kubernetes"
	"github.com/stowage-solver/stowage/internal/source"
)

func ExampleRead() {
	file, err := source.Stream("cluster.json", strings.NewReader(`{"kind": "List", "items": [
		{"kind": "Node", "metadata": {"name": "n1"}, "status": {"allocatable": {"cpu": "4", "memory": "8Gi", "pods": "110"}}},
		{"kind": "Pod", "metadata": {"name": "debug", "namespace": "shop"},
		 "spec": {"nodeName": "n1", "containers": [{"resources": {"requests": {"cpu": "250m", "memory": "1Gi"}}}]}}]}`))
	if err != nil {
		log.Fatal(err)
	}
	p, _, err := kubernetes.Read([]source.File{file}, export.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.VMs[0].Name, p.VMs[0].Demand, "pinned:", p.VMs[0].Pinned)
	// Output: shop/debug [250 1073741824 1] pinned: true
}
