package structure

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/malgrain/malgrain/internal/file/markup"
	"github.com/malgrain/malgrain/internal/file/media"
	"github.com/malgrain/malgrain/internal/file/office"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/mail"
	"github.com/malgrain/malgrain/internal/file/unwrap/ole"
	"github.com/malgrain/malgrain/result"
)

// xmlSuffixes are those of the parts of a document that are XML.
var xmlSuffixes = strings.Fields("xml rels vml rdf")

// maxSettingsSize bounds the parts that are cleared by their names.
const maxSettingsSize = 64 << 10

// asn1Sequence starts the signature of a signed mail, which package mail has checked before it set it aside.
const asn1Sequence = 0x30

// isInPackage reports a part of a document that is a zip.
func (e *examination) isInPackage() bool {
	return e.place == inDocument && e.Within.Format == "zip"
}

func (e *examination) isOfficeXML() bool {
	if e.Type == result.SVG || e.Type == result.HTML && !e.isInPackage() {
		return false
	}
	text := bytes.TrimLeft(e.Data, "\xef\xbb\xbf\xff\xfe\x00\t\r\n ") // after any byte order mark
	return bytes.HasPrefix(text, []byte("<")) && (e.isInPackage() || office.IsXML(e.Data))
}

func (e *examination) examineOfficeXML() {
	e.examineOffice(office.ReadXML(e.Data))
	e.isPassive = e.isInPackage() && e.name.hasSuffixIn(xmlSuffixes)
}

// examineOther clears text and data only where they are a known part of a document or a mail.
func (e *examination) examineOther() {
	isPlain := e.Type == result.Text || e.Type == result.Data || e.Type == result.Empty || e.Type == result.XML
	switch {
	case !isPlain || e.Carved:
	case e.place == inMail && e.IsAside:
		isProperty := e.Within.Format == ole.OutlookMessage || e.Within.Format == mail.TNEF.Name
		isSignature := bytes.HasPrefix(e.Data, []byte{asn1Sequence})
		e.isPassive = e.Type != result.Data || isProperty || isSignature
	case e.place == inMail && e.Type == result.Text:
		e.isPassive = e.name.hasSuffixIn(recordSuffixes) && isRecord(e.Data)
	case e.place == inDocument && e.Within.Type == result.OLE:
		stream := e.Path[strings.LastIndex(e.Path, "!/")+len("!/"):]
		e.isPassive = stream == archive.MetadataName || office.IsKnownStream(stream)
	case e.isInPackage():
		e.isPassive = e.isKnownPart()
	}
	if !e.isPassive && e.Type == result.Data { // some pictures and fonts have no type
		length, err := media.Length(e.Data)
		if err == nil && len(e.Data)-length <= maxAlignment {
			e.examineMedia()
		}
	}
}

func (e *examination) isKnownPart() bool {
	isSmall := len(e.Data) <= maxSettingsSize
	switch {
	case e.name.whole == "mimetype":
		return isSmall && bytes.HasPrefix(e.Data, []byte("application/")) && !bytes.ContainsAny(e.Data, " \n")
	case e.name.whole == "layout-cache", strings.HasPrefix(e.name.stem, "printerSettings"):
		isHex := len(bytes.Trim(e.Data, "0123456789abcdef \r\n")) == 0 // as R's openxlsx writes them
		return isSmall && (e.Type != result.Text || isHex)
	case e.name.suffix == "odttf": // a font whose first 32 bytes are scrambled
		const tablesRoom = 1024
		return bytes.Contains(e.Data[:min(len(e.Data), tablesRoom)], []byte("head")) && e.Type == result.Data
	}
	isDrawing := bytes.HasPrefix(e.Data, []byte("VCLMTF")) // LibreOffice's picture of a chart, a formula or a table
	return isDrawing || len(e.Data) == 0
}

// A record is a calendar, a visiting card, a report of delivery or a PGP signature, which mail programs only show.
var (
	recordSuffixes = []string{"", "ics", "vcf", "asc"}
	recordForm     = sync.OnceValue(func() *regexp.Regexp {
		const start = `(?:BEGIN:VCALENDAR|BEGIN:VCARD|Reporting-MTA:.*)\r?\n`
		const fields = `(?:(?:[\w.-]+[:;].*|[ \t].*|\r)?(?:\n|$))*` // a line that starts with a space goes on with a field
		const signature = `-----BEGIN PGP SIGNATURE-----\s+(?:\w+: .*\s+)*[\w+/=\s]+-----END PGP SIGNATURE-----\s*`
		return regexp.MustCompile(`^(?:` + start + fields + `|` + signature + `)$`)
	})
	unfolder = strings.NewReplacer("\r\n ", "", "\r\n\t", "", "\n ", "", "\n\t", "")
)

// isRecord leaves out a calendar that has a file attached.
func isRecord(text []byte) bool {
	const maxRecordSize = 1 << 20
	if len(text) > maxRecordSize || !recordForm().Match(text) {
		return false
	}
	unfolded := strings.ToUpper(unfolder.Replace(string(text)))
	hasFile := strings.Contains(unfolded, "ATTACH;") || strings.Contains(unfolded, "ATTACH:")
	return !hasFile && !markup.HidesScript([]byte(unfolded))
}
