// Package web is the service's page. It is embedded, and loads nothing from anywhere else.
package web

import (
	"embed"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"github.com/malgrain/malgrain/internal/present/page"
	"github.com/malgrain/malgrain/internal/present/report"
)

var (
	//go:embed index.html
	index string
	//go:embed app.css
	style string
	//go:embed *.js
	scripts embed.FS
)

const (
	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; frame-src 'self'; img-src data:; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	// An explanation has inline styles, so it is shown in a frame with a policy of its own, under which no script runs.
	framePolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)

// AddTo adds the page's routes. The page keeps within the limits on an upload's size and passwords.
func AddTo(mux *http.ServeMux, maxSize int64, maxPasswords int) {
	add := func(path, mediaType, policy, content string) {
		mux.HandleFunc("GET /"+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
			w.Header().Set("Content-Security-Policy", policy)
			_, _ = io.WriteString(w, content)
		})
	}
	var home strings.Builder
	_ = template.Must(template.New("").Parse(index)).Execute(&home, map[string]any{ // a Builder cannot fail
		"MaxSize": maxSize, "MaxPasswords": maxPasswords, "Columns": strings.TrimSpace(string(report.CSV.Header())),
	})
	add("{$}", "text/html", pagePolicy, home.String())
	add("frame", "text/html", framePolicy, "<!doctype html>")
	add("app.css", "text/css", pagePolicy, page.Style+style)
	names, _ := fs.Glob(scripts, "*.js") // embedded files cannot fail
	for _, name := range names {
		script, _ := scripts.ReadFile(name)
		add(name, "text/javascript", pagePolicy, string(script))
	}
}
