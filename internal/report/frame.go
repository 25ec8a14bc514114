package report

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"

	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/internal/render"
)

var (
	//go:embed *.html
	markup embed.FS
	//go:embed page.css
	styleSheet string
)

// frame is what every page has around its content.
type frame struct {
	Title, Policy string
	Style         template.CSS
	Script        template.JS
}

// newFrame allows the page its style sheet, with an addition, and its script if it has one. It allows nothing else.
func newFrame(title, moreStyle, script string) frame {
	// A browser turns CRLF into LF before it checks a digest, and a checkout may have CRLF.
	style, script := strings.ReplaceAll(styleSheet+moreStyle, "\r", ""), strings.ReplaceAll(script, "\r", "")
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + digest(style)
	if script != "" {
		policy += "; script-src " + digest(script)
	}
	return frame{Title: title, Policy: policy, Style: template.CSS(style), Script: template.JS(script)}
}

// digest is the source by which a Content-Security-Policy allows exactly this inline text.
func digest(inline string) string {
	sum := sha256.Sum256([]byte(inline))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// fill writes the page of that name, which may use what parts.html defines.
func fill[View any](w io.Writer, name string, view View) error {
	functions := template.FuncMap{"text": printable.Text, "whole": render.Whole}
	layout, err := template.New(name).Funcs(functions).ParseFS(markup, name, "parts.html")
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 1<<16)
	if err := layout.Execute(out, view); err != nil {
		return err
	}
	return out.Flush()
}
