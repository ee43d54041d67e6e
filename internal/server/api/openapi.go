package api

import (
	"io"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/report"
)

const metricsRoute = "GET /metrics"

// addOperations registers the routes and describes them.
func (s *Server) addOperations(version string, needsToken bool) {
	// Not huma.DefaultConfig: its /docs page loads scripts from the internet, and it adds a field to every answer.
	api := humago.New(s.mux, huma.Config{
		OpenAPI: &huma.OpenAPI{Info: &huma.Info{
			Title: "malgrain", Version: version,
			Description: "Says whether files are malware, and of which family, without running or storing them.",
		}},
		Formats: map[string]huma.Format{"application/json": {Marshal: writeJSON}, "json": {Marshal: writeJSON}},
	})
	document := api.OpenAPI()
	document.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	var security []map[string][]string
	if needsToken {
		security = []map[string][]string{{"token": {}}}
	}
	takingFiles := func(id, summary, description string) huma.Operation {
		return huma.Operation{
			OperationID: id, Method: http.MethodPost, Path: "/v1/" + id, Summary: summary, Description: description, Security: security,
			Errors: []int{
				http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout,
				http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity, http.StatusServiceUnavailable,
			},
		}
	}

	huma.Register(api, takingFiles("scan", "Judge files",
		"An archive's results are under members, as are those of a form of several files; the verdict is then the gravest of theirs. "+
			"A file that could not be scanned has the verdict error, with status 200."), s.scan)
	huma.Register(api, takingFiles("similar", "List the nearest training samples",
		"They are those of the first model that has any. Distances run from 0, the same picture, to 1."), s.similar)
	huma.Register(api, takingFiles("inspect", "List the facts of files",
		"They are those of inspect --jsonl, and need no model. URLs are not defanged."), s.inspect)
	explain := takingFiles("explain", "Draw the evidence for one file", "The answer is a self-contained page without scripts.")
	explain.Responses = textResponse("text/html")
	huma.Register(api, explain, s.explain)
	huma.Register(api, huma.Operation{OperationID: "model", Method: http.MethodGet, Path: "/v1/model", Summary: "Describe the models", Security: security}, s.model)
	huma.Register(api, huma.Operation{OperationID: "health", Method: http.MethodGet, Path: "/healthz", Summary: "Check that the service is up"}, s.health)
	s.mux.Handle(metricsRoute, s.engine.Metrics.Handler())
	document.AddOperation(&huma.Operation{
		OperationID: "metrics", Method: http.MethodGet, Path: "/metrics", Summary: "Read the Prometheus metrics", Security: security,
		Responses: textResponse("text/plain"),
	})

	// Bodies are described afterwards, as huma would otherwise read them itself, whole or onto the disk.
	for _, path := range document.Paths {
		if path.Post != nil {
			path.Post.RequestBody = filesBody()
		}
	}
	document.Components.Schemas.Map()["Result"].Properties["verdict"].Enum = []any{malgrain.Malicious, malgrain.Suspicious, malgrain.Benign, malgrain.Unknown, malgrain.Error}
	document.Components.Schemas.Map()["Opinion"].Properties["verdict"].Enum = []any{malgrain.Malicious, malgrain.Suspicious, malgrain.Benign, malgrain.Unknown}

	encoded := sync.OnceValues(document.MarshalJSON) // huma's own route for it is not safe for concurrent first requests
	s.mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		text, err := encoded()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(text)
	})
}

// writeJSON writes a value as the command line does.
func writeJSON(w io.Writer, value any) error {
	line, err := report.AppendJSON(nil, value)
	if err == nil {
		_, _ = w.Write(line) // huma would panic over a client that has gone
	}
	return err
}

func textResponse(mediaType string) map[string]*huma.Response {
	return map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{mediaType: {Schema: &huma.Schema{Type: huma.TypeString}}}}}
}

func filesBody() *huma.RequestBody {
	file := &huma.Schema{Type: huma.TypeString, Format: "binary"}
	return &huma.RequestBody{
		Description: "The file itself, under any type but multipart/form-data, or a form of files.",
		Required:    true,
		Content: map[string]*huma.MediaType{
			"application/octet-stream": {Schema: file},
			"multipart/form-data": {Schema: &huma.Schema{
				Type: huma.TypeObject, Properties: map[string]*huma.Schema{"file": {Type: huma.TypeArray, Items: file}},
			}},
		},
	}
}
