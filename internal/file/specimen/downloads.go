package specimen

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"slices"
)

// Downloads returns, by name, one harmless file of each kind that a downloads folder has. The mail carries program.
func Downloads(program, benign []byte) map[string][]byte {
	var photo bytes.Buffer
	_ = png.Encode(&photo, image.NewGray(image.Rect(0, 0, 64, 48))) // writing to memory cannot fail
	return map[string][]byte{
		"Invoice.pdf.exe": benign,
		"letter.docx":     document(""),
		"notes.txt":       []byte("Ask about the invoice.\n"),
		"offer.docx":      document("https://example.invalid/offer.dotm"),
		"order.eml":       mail("order.zip", Zip("order.exe", string(program))),
		"photo.png":       photo.Bytes(),
	}
}

// document returns a Word document, which names a template if one is given.
func document(template string) []byte {
	const schemas = "http://schemas.openxmlformats.org/"
	relationship := func(kind, target string) string {
		return `<Relationships xmlns="` + schemas + `package/2006/relationships"><Relationship Id="rId1" Type="` +
			schemas + `officeDocument/2006/relationships/` + kind + `" ` + target + `/></Relationships>`
	}
	parts := []string{
		"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types"><Default Extension="xml" ContentType="application/xml"/></Types>`,
		"_rels/.rels", relationship("officeDocument", `Target="word/document.xml"`),
		"word/document.xml", `<document xmlns="` + schemas + `wordprocessingml/2006/main"><body><p><r><t>Hello</t></r></p></body></document>`,
	}
	if template != "" {
		parts = append(parts, "word/_rels/settings.xml.rels", relationship("attachedTemplate", `Target="`+template+`" TargetMode="External"`))
	}
	return Zip(parts...)
}

// Zip makes an archive. It takes each member's name, and then its content.
func Zip(members ...string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for pair := range slices.Chunk(members, 2) {
		member, _ := archive.Create(pair[0]) // writing to memory cannot fail
		_, _ = member.Write([]byte(pair[1]))
	}
	_ = archive.Close()
	return out.Bytes()
}

func mail(name string, attachment []byte) []byte {
	const lineLength = 76
	text := []byte("From: shop@example.invalid\nTo: you@example.invalid\nSubject: Your order\nDate: Mon, 4 Jan 2027 09:00:00 +0000\n" +
		"MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=part\n\n--part\nContent-Type: text/plain\n\nSee the attachment.\n--part\n" +
		"Content-Type: application/zip\nContent-Disposition: attachment; filename=" + name + "\nContent-Transfer-Encoding: base64\n\n")
	for line := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, attachment), lineLength) {
		text = append(append(text, line...), '\n')
	}
	return append(text, "--part--\n"...)
}
