package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/internal/report"
)

// reportFile is the page that --report asks for, if any.
type reportFile struct{ sideFile }

func reportFlag(cmd *cobra.Command) *reportFile {
	file := &reportFile{sideFile{flag: "report"}}
	file.register(cmd, "also write the answer as a self-contained HTML page to this `file`", "report.html")
	return file
}

func (r *reportFile) write(page report.Page) error {
	page.Title = r.title
	return r.save(func(w io.Writer) error { return report.Write(w, page) })
}
