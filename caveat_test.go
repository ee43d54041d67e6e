package malgrain_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

func TestWhatHidesSomethingIsNeverBenign(t *testing.T) {
	var options malgrain.TrainOptions
	options.Layout = &plot.Layout{Channels: 1, Width: 128, MaxBytes: 200 << 10}
	scanner := trainScanner(t, dataset, options)
	whole := newFile(specimen.Benign)
	if r := scanner.Scan(t.Context(), "whole", whole); r.Verdict != malgrain.Benign || r.Warnings != nil {
		t.Fatalf("%+v", r)
	}
	for name, c := range map[string]struct {
		content []byte
		caveat  malgrain.Caveat
	}{
		"long":       {pe.Parse(whole).WithLongerSection(bytes.Repeat(whole[1024:9001], 25)), result.PartlyRead},
		"cut":        {whole[:len(whole)*9/10], result.Truncated},
		"an overlay": {slices.Concat(whole, randomBytes(5000)), result.Unexplained},
		"small":      {specimen.Sized(specimen.Benign, 1, 4000), result.Tiny},
	} {
		r := scanner.Scan(t.Context(), name, c.content)
		if requireLine(t, r.Warnings, string(c.caveat)); r.Verdict != malgrain.Unknown || r.Size != int64(len(c.content)) {
			t.Errorf("%+v", r)
		}
	}
}

func TestATinyFileIsBenignWhereTinyIsUsual(t *testing.T) {
	dir := t.TempDir()
	for _, class := range []string{"Alpha", specimen.Benign} {
		for seed := range uint64(30) {
			writeFile(t, filepath.Join(dir, class, fmt.Sprint(seed)), specimen.Sized(class, seed, 3000))
		}
	}
	r := trainScanner(t, dir, malgrain.TrainOptions{}).Scan(t.Context(), "new", specimen.Sized(specimen.Benign, 99, 3000))
	if r.Verdict != malgrain.Benign {
		t.Errorf("%+v", r)
	}
}
