package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// An output is what a flag that names one leads to.
type output struct {
	kind fileKind
	// suffixes lists those of the formats that can be written. A folder has none.
	suffixes string
}

// outputs holds every flag that names an output, by its command and its name.
var outputs = map[string]output{
	"demo --output":          {},
	"evaluate --figures":     {},
	"evaluate --predictions": {resultsFile, ".csv"},
	"evaluate --report":      {resultsFile, ".html .htm .md .tex"},
	"explain --output":       {resultsFile, ".html .htm .json .txt"},
	"features --output":      {tableFile, ".csv .npy .parquet .txt"},
	"render --output":        {},
	"rule --output":          {resultsFile, ".yar .yara .txt"},
	"scan --output":          {resultsFile, ".txt .jsonl .ndjson .json .csv"},
	"train --output":         {modelFile, ".mg .model"},
	"triage --output":        {resultsFile, ".html .htm .jsonl .ndjson .csv"},
	"update --output":        {modelFile, ".mg .model"},
}

// formatFlagSuffixes holds what is left to --output once one of these flags has chosen the format.
var formatFlagSuffixes = map[string]string{
	"csv":   ".csv .txt",
	"json":  ".json .txt",
	"jsonl": ".jsonl .ndjson .json .txt",
}

// formatSuffixes lists those that promise a format. Any other suffix, such as .out or .2026, is only part of a name.
var formatSuffixes = strings.Fields(`.txt .md .tex .rtf .html .htm .xml .json .jsonl .ndjson .yaml .yml .toml .sarif .stix
	.csv .tsv .parquet .npy .npz .arrow .feather .h5 .hdf5 .mat .arff .db .sqlite .pdf .doc .docx .odt .xls .xlsx .ods .ppt .pptx
	.png .jpg .jpeg .gif .bmp .svg .eps .tif .tiff .webp .zip .gz .bz2 .xz .zst .7z .tar
	.mg .model .onnx .pkl .pickle .joblib .pt .yar .yara .yarc .hdb .hsb .ndb`)

func outputOf(cmd *cobra.Command, flag *pflag.Flag) (output, bool) {
	out, isOutput := outputs[cmd.Name()+" --"+flag.Name]
	return out, isOutput
}

func suffixOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

// checkSuffix fails if the name that was given to a flag promises a format which will not be written.
func (o output) checkSuffix(cmd *cobra.Command, flag *pflag.Flag) error {
	path := flag.Value.String()
	suffix := suffixOf(path)
	if !slices.Contains(formatSuffixes, suffix) || isFolder(path) {
		return nil
	}
	if o.suffixes == "" {
		return fmt.Errorf("%s: --%s takes a folder, not a %s file", path, flag.Name, suffix)
	}
	writer := cmd.Name() + " --" + flag.Name
	written := strings.Fields(o.suffixes)
	for name, suffixes := range formatFlagSuffixes {
		isChosen, _ := cmd.Flags().GetBool(name) // false if the command has no such flag
		if isChosen && flag.Name == "output" {
			writer = cmd.Name() + " --" + name
			written = strings.Fields(suffixes)
		}
	}
	if !slices.Contains(written, suffix) {
		return fmt.Errorf("%s: %s does not write %s; choose from %s", path, writer, suffix, strings.Join(written, ", "))
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
