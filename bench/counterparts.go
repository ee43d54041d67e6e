package main

import (
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
)

//go:embed counterparts.py
var counterpartsScript string

// A python is counterparts.py, kept running so that its start-up is paid once.
type python struct {
	requests *json.Encoder
	answers  *json.Decoder
}

func (b *bench) startPython() *python {
	cmd := exec.CommandContext(b.ctx, b.python, "-c", counterpartsScript)
	cmd.Stderr = os.Stderr
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(cmd.Start())
	b.cleanUp = append(b.cleanUp, func() {
		in.Close()
		_ = cmd.Wait() // a failure has already ended some row
	})
	return &python{json.NewEncoder(in), json.NewDecoder(out)}
}

// counterpart calls the function time_TASK of counterparts.py.
func (b *bench) counterpart(task string, args ...any) (t timing) {
	if b.counterparts == nil {
		b.counterparts = b.startPython()
	}
	check(b.counterparts.requests.Encode(append([]any{task}, args...)))
	check(b.counterparts.answers.Decode(&t))
	return t
}
