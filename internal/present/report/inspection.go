package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/result"
)

// inspectionColumns are those of the CSV. New ones go last.
var inspectionColumns = strings.Fields(`path size type md5 sha1 sha256 imphash tlsh ssdeep entropy
	packer toolchain signer signer_verified sections unopened error
	signature machine compiled version_info imports findings urls command from to subject date message_id`)

// inspectionLines are the columns that the text shows, in its order.
var inspectionLines = strings.Fields(`size type findings command from to subject date message_id
	md5 sha1 sha256 imphash tlsh ssdeep entropy packer toolchain machine compiled signature version_info urls imports unopened error`)

// inspectionValues gives the values of each column. Most have one, which may be empty.
func inspectionValues(in result.Inspection) map[string][]string {
	values := map[string][]string{
		"path":       {in.Path},
		"unopened":   {in.Unopened},
		"error":      {in.Error},
		"findings":   slice.Map(in.Findings, findingWords),
		"urls":       in.URLs,
		"command":    {in.Command},
		"from":       {in.From},
		"to":         {in.To},
		"subject":    {in.Subject},
		"date":       {in.Date},
		"message_id": {in.MessageID},
	}
	if in.Facts == nil {
		return values
	}
	maps.Copy(values, map[string][]string{
		"size":         {strconv.FormatInt(in.Size, 10)},
		"type":         {string(in.Type)},
		"md5":          {in.MD5},
		"sha1":         {in.SHA1},
		"sha256":       {in.SHA256},
		"imphash":      {in.Imphash},
		"tlsh":         {in.TLSH},
		"ssdeep":       {in.SSDeep},
		"entropy":      {fmt.Sprintf("%.4f", in.Entropy)},
		"packer":       {in.Packer},
		"toolchain":    {string(in.Toolchain)},
		"signer":       {in.Signer},
		"signature":    {string(in.Signature)},
		"machine":      {in.Machine},
		"version_info": VersionInfo(*in.Facts),
		"imports":      slice.Map(in.Imports, func(i result.Import) string { return i.DLL + ": " + strings.Join(i.Functions, " ") }),
		"sections":     {strings.Join(slice.Map(in.Sections, func(s result.Section) string { return s.Name }), " ")},
	})
	if in.Certificate != nil {
		values["signer_verified"] = []string{strconv.FormatBool(in.Certificate.Verified)}
	}
	if !in.Compiled.IsZero() {
		values["compiled"] = []string{in.Compiled.Format(time.RFC3339)}
	}
	return values
}

func findingWords(f result.Finding) string { return string(f.Name) + ": " + f.Detail }

// VersionInfo lists what a program says of itself, as "Key: value", by key.
func VersionInfo(f result.Facts) []string {
	keys := slices.Sorted(maps.Keys(f.VersionInfo))
	return slice.Map(keys, func(key string) string { return key + ": " + f.VersionInfo[key] })
}

// InspectionHeader returns what comes before the first inspection.
func (f Format) InspectionHeader() []byte { return f.headerOf(inspectionColumns...) }

func (f Format) headerOf(columns ...string) []byte {
	if f != CSV {
		return nil
	}
	return append(appendCells(nil, columns...), '\n')
}

// AppendInspection appends one file's facts: a line or, as Text, a paragraph. Only JSON has its addresses as they are.
func (f Format) AppendInspection(out []byte, in result.Inspection) ([]byte, error) {
	switch f {
	case JSONL:
		return AppendJSON(out, in)
	case CSV:
		values := inspectionValues(in)
		cells := slice.Map(inspectionColumns, func(name string) string { return Defang(strings.Join(values[name], " | ")) })
		cells[0] = in.Path // which must still name the file
		return append(appendCells(out, cells...), '\n'), nil
	}
	return append(out, inspectionText(in)...), nil
}

func inspectionText(in result.Inspection) string {
	values := inspectionValues(in)
	if in.Facts != nil {
		values["signature"] = []string{Signature(*in.Facts)}
	}
	var s sheet
	s.line("%s", in.Path)
	for _, name := range inspectionLines {
		s.field(name, values[name]...)
	}
	if in.Facts != nil && len(in.Sections) > 0 {
		rows := [][]string{{"section", "offset", "size", "entropy", "kind"}}
		for _, c := range in.Sections {
			rows = append(rows, []string{c.Name, fmt.Sprintf("%#x", c.Offset), strconv.FormatInt(c.Size, 10), fmt.Sprintf("%.2f", c.Entropy), c.Kind})
		}
		s.table(rows)
	}
	return s.String() + "\n"
}

// Signature is Signer, but also says that a Windows program is unsigned.
func Signature(f result.Facts) string {
	words := Signer(f)
	if words == "" && f.Type == result.PE {
		return "unsigned"
	}
	return words
}

// field writes a line for each value that is not empty, with the name on the first.
func (s *sheet) field(name string, values ...string) {
	for _, value := range values {
		if value != "" {
			s.line("  %-12s  %s", name, Defang(value))
			name = ""
		}
	}
}
