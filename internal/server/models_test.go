package server

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/internal/server/engine"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

// startReloading serves each list of models in turn, the next one after each reload.
func startReloading(t *testing.T, lists ...[]*malgrain.Model) running {
	return start(t, func(c *Config) {
		c.Load = func() (engine.Models, error) {
			models := lists[0]
			lists = lists[1:]
			return modelsOf(malgrain.ScanOptions{}, models...)
		}
	})
}

func TestEmberServesAloneAndBesideAnotherModel(t *testing.T) {
	ember := must(malgrain.LoadModel(testenv.Shared(t, "ember/EMBER2024_PE.model")))
	program := testenv.NSISFile(t, "Plugins/x86-unicode/System.dll")
	lists := [][]*malgrain.Model{{ember}, {ember, must(toyModel())}}
	s := startReloading(t, lists...)
	type served struct {
		File     string
		Families []string
	}
	all, versions := []served{{"ember2024.mg", []string{}}, {must(toyScanner()).Files[0], []string{"ToyRadish", "ToyTurnip"}}}, map[string]bool{}
	for i, models := range lists {
		if i > 0 {
			s.Reload()
		}
		scanner := must(modelsOf(malgrain.ScanOptions{}, models...))
		for _, file := range [][]byte{program, turnip, zipOf(map[string][]byte{"note.txt": []byte("Hello.")})} {
			want := string(must(report.AppendJSON(nil, scanner.Scan(t.Context(), "upload", file))))
			if _, got := s.ask(t, "/v1/scan", file, "Archive-Password", "unused"); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			if status, text := s.ask(t, "/v1/explain", file); status != http.StatusOK {
				t.Errorf("explain with %d models: %d %s", len(models), status, text)
			}
		}
		var described struct{ Models []served }
		_, text := s.ask(t, "/v1/model", nil)
		if must(0, json.Unmarshal([]byte(text), &described)); !reflect.DeepEqual(described.Models, all[:len(models)]) {
			t.Errorf("the models are %+v", described.Models)
		}
		for path, want := range map[string]string{"/healthz": scanner.Hash(), "/metrics": models[i].Info().Hash, "/openapi.json": `"opinions"`} {
			if _, text := s.ask(t, path, nil); !strings.Contains(text, want) {
				t.Errorf("%s lacks %s", path, want)
			}
		}
		if _, text := s.ask(t, "/v1/similar", turnip); !strings.Contains(text, []string{"no model of this service has training samples", "ToyTurnip"}[i]) {
			t.Errorf("similar with %d models: %s", len(models), text)
		}
		versions[strings.Split(string(must(io.ReadAll(send(t, s.Clamd, "nVERSION\n")))), "/")[1]] = true
	}
	if len(versions) != len(lists) {
		t.Error("clamd's database number does not follow the second model")
	}
	stream := "nINSTREAM\n" + string(binary.BigEndian.AppendUint32(nil, uint32(len(turnip)))) + string(turnip) + "\x00\x00\x00\x00"
	expect(t, send(t, s.Clamd, stream), "stream: Malgrain.ToyTurnip FOUND\n")
}

func TestExplainOutlivesAModelThatIsOverwrittenInPlace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.mg")
	must(0, must(toyModel()).Save(path))
	s := start(t, func(c *Config) {
		c.Load = func() (engine.Models, error) {
			model, err := malgrain.LoadModel(path)
			if err != nil {
				return engine.Models{}, err
			}
			return modelsOf(malgrain.ScanOptions{}, model)
		}
	})
	must(0, os.WriteFile(path, []byte("half a model"), 0o600))
	s.Reload()
	s.awaitMetric(t, `malgrain_reloads_total{outcome="failed"} 1`)
	status, page := s.ask(t, "/v1/explain", turnip)
	if status != http.StatusOK || !strings.Contains(page, "Thumbnail of a training sample") {
		t.Errorf("got %d %.200s", status, page)
	}
}

func TestInspectGivesWhatTheLibraryDoes(t *testing.T) {
	s := startReloading(t, nil)
	archive := zipOf(map[string][]byte{"invoice.pdf.exe": turnip})
	want := slices.Collect(malgrain.Inspect(t.Context(), slices.Values([]malgrain.Item{{Path: "upload", Data: archive}}), malgrain.InspectOptions{}))
	status, got := s.ask(t, "/v1/inspect", archive)
	if status != http.StatusOK || got != string(must(report.AppendJSON(nil, map[string][]malgrain.Inspection{"files": want}))) {
		t.Errorf("got %d %s", status, got)
	}
	if len(want) != 2 || !strings.Contains(got, `"name":"disguised name"`) || !strings.Contains(got, `"machine":`) {
		t.Errorf("the answer lacks facts: %s", got)
	}
	if _, document := s.ask(t, "/openapi.json", nil); !strings.Contains(document, `"version_info"`) {
		t.Error("the OpenAPI document lacks an inspection's facts")
	}
}
