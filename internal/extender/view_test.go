package extender

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestShortlist(t *testing.T) {
	on := func(node string, cores, gibibytes int64) *core.Pod { return newPod("on-"+node, node, cores, gibibytes) }
	mirror, terminating, initialised := on("c", 4, 4), on("d", 4, 4), on("b", 1, 1)
	mirror.Annotations = map[string]string{core.MirrorPodAnnotationKey: ""}
	terminating.DeletionTimestamp = &meta.Time{}
	initialised.Spec.InitContainers = on("b", 12, 48).Spec.Containers
	for name, test := range map[string]struct {
		pods []*core.Pod
		want []string
	}{
		"the fullest three":        {[]*core.Pod{on("a", 1, 4), on("b", 8, 32), on("c", 12, 48), on("d", 4, 16)}, []string{"c", "b", "d"}},
		"no empty node beside one": {[]*core.Pod{on("d", 1, 1)}, []string{"d"}},
		"resources in step":        {[]*core.Pod{on("a", 14, 16), on("b", 8, 32), on("c", 4, 56)}, []string{"b", "a", "c"}},
		"overhead is not use":      {[]*core.Pod{newDaemon("b"), mirror, terminating}, []string{"a"}},
		"init containers count":    {[]*core.Pod{on("a", 8, 32), initialised}, []string{"b", "a"}},
		"the scheduler knows best": {[]*core.Pod{on("b", 16, 64), on("c", 1, 1)}, []string{"c", "b"}},
	} {
		nodes := []string{"d", "c", "b", "a"}
		assert.Equal(t, test.want, chosen(viewOf(nodes, test.pods...), newPod("new", "", 1, 4), nodes...), name)
	}
}

func TestOpensTheLargestNodeButSparesGPUs(t *testing.T) {
	v := viewOf([]string{"small"})
	accelerated := newNode("accelerated", 64, 256)
	accelerated.Status.Allocatable["nvidia.com/gpu"] = resource.MustParse("8")
	v.setNode(slimNode(accelerated))
	v.setNode(slimNode(newNode("tall", 32, 128)))
	assert.Equal(t, []string{"tall"}, chosen(v, newPod("new", "", 1, 1), "a-stranger", "accelerated", "small", "tall"))
}

func TestAssumptions(t *testing.T) {
	waiting := newPod("waiting", "", 1, 1)
	for name, test := range map[string]struct {
		then func(*view)
		want string
	}{
		"counts before the binding": {func(*view) {}, "c"},
		"outlasts older news":       {func(v *view) { v.setPod(slimPod(waiting)) }, "c"},
		"expires":                   {func(*view) { time.Sleep(assumedFor + time.Second) }, "a"},
		"ends with the pod":         {func(v *view) { v.removePod(slimPod(waiting)) }, "a"},
		"moves with a retry":        {func(v *view) { chosen(v, waiting, "b") }, "b"},
		"yields to the binding for good": {func(v *view) {
			v.setPod(slimPod(newPod("waiting", "b", 1, 1)))
			chosen(v, waiting, "c")
			time.Sleep(2 * assumedFor)
		}, "b"},
	} {
		synctest.Test(t, func(t *testing.T) {
			v := viewOf([]string{"a", "b", "c"})
			chosen(v, waiting, "c")
			test.then(v)
			assert.Equal(t, []string{test.want}, chosen(v, newPod("next", "", 1, 1), "a", "b", "c"), name)
		})
	}
}

func TestChurnAlwaysKeepsANodeAndLeavesNothingBehind(t *testing.T) {
	const nodes, pods = 8, 40
	random := rand.New(rand.NewPCG(1, 2))
	v := newView()
	for range 5000 {
		name := fmt.Sprint(random.IntN(nodes))
		p := randomPod(random, random.IntN(pods), name)
		switch random.IntN(5) {
		case 0:
			v.setNode(slimNode(newNode(name, random.Int64N(16), random.Int64N(64))))
		case 1:
			v.removeNode(slimNode(newNode(name, 0, 0)))
		case 2:
			v.setPod(slimPod(p))
		case 3:
			v.removePod(slimPod(p))
		case 4:
			require.NotEmpty(t, chosen(v, p, name, fmt.Sprint(random.IntN(nodes))))
		}
	}
	for i := range pods {
		v.removeNode(slimNode(newNode(fmt.Sprint(i), 0, 0)))
		v.removePod(slimPod(randomPod(random, i, "")))
	}
	assert.Equal(t, newView(), v)
}
