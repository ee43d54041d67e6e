package api

import (
	"context"
	"errors"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/server/engine"
)

type answer[T any] struct{ Body T }

type scanOutput struct {
	Lists string `header:"Malgrain-Lists" doc:"A digest of the allow and deny lists that were in force, as /healthz gives it."`
	Body  malgrain.Result
}

func (s *Server) scan(ctx context.Context, in *Upload) (*scanOutput, error) {
	lists := s.engine.ListsDigest() // before the scan, so that a reload meanwhile makes the result look old, and never new
	var results []malgrain.Result
	err := s.eachFile(ctx, *in, func(ctx context.Context, job *engine.Job, item malgrain.Item) error {
		result, err := job.Scan(ctx, item)
		results = append(results, result)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case len(results) == 1:
		return &scanOutput{lists, results[0]}, nil
	}
	return &scanOutput{lists, malgrain.Gather(in.Name, results)}, nil
}

type similarInput struct {
	Upload
	Top int `query:"top" default:"5" minimum:"1" maximum:"100" doc:"How many neighbours to list."`
}

type matches struct {
	Matches []malgrain.Match `json:"matches" doc:"One for each file, or for each file in an archive."`
}

func (s *Server) similar(ctx context.Context, in *similarInput) (*answer[matches], error) {
	all := []malgrain.Match{}
	err := s.eachFile(ctx, in.Upload, func(ctx context.Context, job *engine.Job, item malgrain.Item) error {
		found, err := job.Similar(ctx, item, in.Top)
		all = append(all, found...)
		return err
	})
	return &answer[matches]{matches{all}}, err
}

type inspections struct {
	Files []malgrain.Inspection `json:"files" doc:"One for each file, after those of the files inside it."`
}

func (s *Server) inspect(ctx context.Context, in *Upload) (*answer[inspections], error) {
	var all []malgrain.Inspection
	err := s.eachFile(ctx, *in, func(ctx context.Context, job *engine.Job, item malgrain.Item) error {
		found, err := job.Inspect(ctx, item)
		all = append(all, found...)
		return err
	})
	return &answer[inspections]{inspections{all}}, err
}

type explainInput struct {
	Upload
	Member string `query:"member" doc:"The path of an archive's member, as the scan gave it, such as outer.zip!/inner.exe."`
	SHA256 string `query:"sha256" pattern:"^([0-9a-f]{64})?$" doc:"The SHA-256 of that file, which tells apart members with one path."`
}

type explainOutput struct {
	ContentType string `header:"Content-Type" hidden:"true"`
	Body        []byte
}

var errOneFile = errors.New("one file can be explained at a time")

func (s *Server) explain(ctx context.Context, in *explainInput) (*explainOutput, error) {
	out := &explainOutput{ContentType: "text/html; charset=utf-8"}
	err := s.eachFile(ctx, in.Upload, func(ctx context.Context, job *engine.Job, item malgrain.Item) (err error) {
		if out.Body != nil {
			return errOneFile
		}
		out.Body, err = job.Explain(ctx, item, in.Member, in.SHA256)
		return err
	})
	return out, err
}

// ServedModel describes one model. It is exported because huma reads it.
type ServedModel struct {
	File string `json:"file" doc:"The name of the model's file, without its folder."`
	malgrain.ModelInfo
	Families []string `json:"families" doc:"The families that it can name."`
}

type servedModels struct {
	ServedModel
	Models []ServedModel `json:"models" doc:"Every model, in the order of a result's opinions. The other fields repeat the first."`
}

func (s *Server) model(context.Context, *struct{}) (*answer[servedModels], error) {
	served := servedModels{Models: []ServedModel{}}
	current := s.engine.Models()
	for i, model := range current.Models() {
		info := model.Info()
		served.Models = append(served.Models, ServedModel{current.Files[i], info, info.Families()})
	}
	if len(served.Models) > 0 {
		served.ServedModel = served.Models[0]
	}
	return &answer[servedModels]{served}, nil
}

type health struct {
	Status string `json:"status" enum:"ok"`
	Model  string `json:"model" doc:"The hash of the model that is serving, or those of several joined by +, as in a result."`
	Lists  string `json:"lists" doc:"A digest of the allow and deny lists, which changes when a reload changes them."`
}

func (s *Server) health(context.Context, *struct{}) (*answer[health], error) {
	return &answer[health]{health{"ok", s.engine.Models().Hash(), s.engine.ListsDigest()}}, nil
}
