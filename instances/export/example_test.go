package export_test

import (
	"fmt"

	"github.com/stowage-solver/stowage/instances/export"
)

func ExampleEntry_Label() {
	var ledger export.Ledger
	ledger.Count(export.Read, "nodes", 1)
	ledger.Count(export.Read, "pods", 2)
	ledger.Count(export.Read, "placement inventories", 1)
	for _, entry := range ledger.Entries {
		fmt.Println(entry.Count, entry.Label())
	}
	// Output:
	// 1 node
	// 2 pods
	// 1 placement inventory
}
