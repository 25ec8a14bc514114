package online_test

import (
	"fmt"
	"log"

	"github.com/stowage-solver/stowage/online"
	"github.com/stowage-solver/stowage/problem"
)

func Example() {
	cluster, err := online.New(problem.Resources("cpu", "memory"), online.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range []string{"a", "b"} {
		if err := cluster.AddHost(problem.Host{Name: name, Capacity: []int64{8, 32}}); err != nil {
			log.Fatal(err)
		}
	}
	if err := cluster.AddRule("spread web", online.Apart("web", 1, "")); err != nil {
		log.Fatal(err)
	}
	web := func(name string) online.VM {
		return online.VM{Name: name, Demand: []int64{2, 4}, Groups: []string{"web"}}
	}
	fmt.Println(cluster.PlaceGroup(web("web-1"), web("web-2")))
	fmt.Println(cluster.Rank(web("web-3")))
	// Output:
	// [a b] <nil>
	// [{a refused by apart (web)} {b refused by apart (web)}] <nil>
}
