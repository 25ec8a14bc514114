// Command tables runs benchmarks, and writes their results into docs/benchmarks.md.
// Run it from the root of the module, on a quiet machine:
//
//	STOWAGE_DATA=DIR go run ./bench/tables [NAME...]
//
// Without names it writes every table but the slowest. A table whose benchmark is skipped, for want of
// public data or of a program, stays as it is.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/moby/sys/atomicwriter"
)

func main() {
	log.SetFlags(0)
	page := flag.String("page", "docs/benchmarks.md", "the `file` to rewrite")
	list := flag.Bool("list", false, "list the tables, with about how long each takes on two cores")
	flag.Parse()
	if *list {
		printList()
		return
	}
	chosen, err := choose(flag.Args())
	if err == nil {
		err = anchorData()
	}
	if err != nil {
		log.Fatal(err)
	}
	var failed []string
	for _, t := range chosen {
		switch err := regenerate(*page, t); {
		case errors.Is(err, errSkipped):
			log.Printf("%s: left as it is: %v", t.name, err)
		case err != nil:
			log.Printf("%s: %v", t.name, err)
			failed = append(failed, t.name)
		default:
			log.Printf("%s: written", t.name)
		}
	}
	if len(failed) > 0 {
		log.Fatalf("these tables failed, and are left as they were: %v", failed)
	}
}

func printList() {
	var total time.Duration
	for _, t := range tables {
		takes, note := time.Duration(t.seconds)*time.Second, ""
		if t.slow {
			note = ", only when named"
		} else {
			total += takes
		}
		fmt.Printf("%-20s %v%s\n", t.name, takes, note)
	}
	fmt.Printf("%-20s %v\n", "(no names)", total)
}

func choose(names []string) ([]table, error) {
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Clone(tables), func(t table) bool { return t.slow }), nil
	}
	var chosen []table
	for _, name := range names {
		i := slices.IndexFunc(tables, func(t table) bool { return t.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no table %q: see -list", name)
		}
		chosen = append(chosen, tables[i])
	}
	return chosen, nil
}

// anchorData makes the folder of public data absolute, as each benchmark runs in its package's folder.
func anchorData() error {
	root := os.Getenv(dataVariable)
	if root == "" {
		return nil
	}
	root, err := filepath.Abs(root)
	if err != nil {
		return err
	}
	return os.Setenv(dataVariable, root)
}

// regenerate reads the page only after the run, so that edits made meanwhile are kept.
func regenerate(page string, t table) error {
	r, err := t.run()
	if err != nil {
		return err
	}
	rendered, err := t.render(r)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	updated, err := splice(string(text), t.name, rendered)
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(page, []byte(updated), 0o644)
}
