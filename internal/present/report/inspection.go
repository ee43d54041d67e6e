package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/result"
)

// inspectionColumns names the values that inspectionCells gives.
var inspectionColumns = []string{
	"path", "size", "type", "md5", "sha1", "sha256", "imphash", "tlsh", "ssdeep", "entropy",
	"packer", "toolchain", "signer", "signer_verified", "sections", "unopened", "error",
}

func inspectionCells(in malgrain.Inspection) []string {
	cells := make([]string, len(inspectionColumns))
	cells[0] = in.Path
	if f := in.Facts; f != nil {
		verified := ""
		if f.Certificate != nil {
			verified = strconv.FormatBool(f.Certificate.Verified)
		}
		copy(cells[1:], []string{
			strconv.FormatInt(in.Size, 10), string(f.Type), f.MD5, f.SHA1, in.SHA256, f.Imphash, f.TLSH, f.SSDeep, fmt.Sprintf("%.4f", f.Entropy),
			f.Packer, string(f.Toolchain), f.Signer, verified, strings.Join(slice.Map(f.Sections, func(s result.Section) string { return s.Name }), " "),
		})
	}
	copy(cells[len(cells)-2:], []string{in.Unopened, in.Error})
	return cells
}

// InspectionHeader returns what comes before the first inspection.
func (f Format) InspectionHeader() []byte {
	if f != CSV {
		return nil
	}
	return append(appendCells(nil, inspectionColumns...), '\n')
}

// AppendInspection appends one file's facts: a line or, as Text, a paragraph.
func (f Format) AppendInspection(out []byte, in malgrain.Inspection) ([]byte, error) {
	switch f {
	case JSONL:
		return AppendJSON(out, in)
	case CSV:
		return append(appendCells(out, inspectionCells(in)...), '\n'), nil
	}
	var s sheet
	s.line("%s", in.Path)
	for i, cell := range inspectionCells(in) {
		switch name := inspectionColumns[i]; {
		case cell == "" || slices.Contains([]string{"path", "signer_verified", "sections"}, name):
		case name == "signer": // the mark comes first, where no name can push it out of sight
			s.line("  %-9s  (not verified) %s", name, cell)
		default:
			s.line("  %-9s  %s", name, cell)
		}
	}
	if in.Facts != nil && len(in.Sections) > 0 {
		rows := [][]string{{"section", "offset", "size", "entropy", "kind"}}
		for _, c := range in.Sections {
			rows = append(rows, []string{c.Name, fmt.Sprintf("%#x", c.Offset), strconv.FormatInt(c.Size, 10), fmt.Sprintf("%.2f", c.Entropy), string(c.Kind)})
		}
		s.table(rows)
	}
	return append(append(out, s.String()...), '\n'), nil
}
