package structure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/malgrain/malgrain/internal/file/markup"
	"github.com/malgrain/malgrain/internal/file/media"
	"github.com/malgrain/malgrain/internal/file/office"
	"github.com/malgrain/malgrain/internal/file/pdf"
	"github.com/malgrain/malgrain/internal/file/unwrap/mail"
	"github.com/malgrain/malgrain/result"
)

// maxAlignment is how many stray bytes may follow a picture, as some writers round its size up.
const maxAlignment = 3

var (
	errAfterTags = errors.New("text follows its last tag")
	errForOffice = errors.New("its name has Office open it, which reads it as another format")
)

func (e *examination) examineContent(ctx context.Context) {
	switch {
	case isProgram(e.Type), e.Format == installerFormat:
		e.examineProgram()
	case mail.IsFormat(e.Format):
		e.isPassive = e.IsContainer()
	case isPackage(e.Type, e.name):
		e.isPassive = e.Archive
	case e.Type == result.OLE:
		e.examineCompound()
	case e.Type == result.PDF:
		e.examinePDF(ctx)
	case office.IsRTF(e.Data), e.IsAside && office.IsCompressedRTF(e.Data):
		e.isPassive = true
		e.examineOffice(office.ReadRTF(e.Data))
	case office.IsActiveMime(e.Data):
		e.examineOffice(office.ReadActiveMime(e.Data))
	case slices.Contains(mediaTypes, e.Type):
		e.examineMedia()
	case e.isOfficeXML():
		e.examineOfficeXML()
	case e.Type == result.SVG:
		e.isPassive = true
	case e.Type == result.HTML, e.Type == result.XML && e.name.hasSuffixIn(pageSuffixes):
		isPartOfMail := e.IsAside || e.place == inMail && e.name.suffix == ""
		e.isPassive = e.name.hasSuffixIn(pageSuffixes) || isPartOfMail // under another name, it may be a script with a tag in it
	case e.name.suffix == "csv" && e.Type == result.Text:
		e.examineOffice(office.ReadCSV(e.Data))
	default:
		e.examineOther()
	}
	// A file can be of two formats at once, and its name says which program opens it.
	if e.isPage() {
		e.examinePage()
	}
	if e.Type != result.PDF && !e.IsContainer() && pdf.Is(e.Data) {
		e.examinePDF(ctx)
	}
	if e.isPassive && e.name.hasSuffixIn(officeSuffixes) && !e.isOfOffice() {
		e.noteUnread(errForOffice)
	}
}

func (e *examination) isOfOffice() bool {
	return e.Type == result.OLE || e.Type == result.Zip || isPackage(e.Type, e.name) || office.IsRTF(e.Data)
}

func (e *examination) examineMedia() {
	length, err := media.Length(e.Data)
	if errors.Is(err, media.ErrUnknownFormat) {
		return
	}
	e.isPassive = true
	e.noteUnread(err)
	appended := bytes.Trim(e.Data[length:], "\x00\r\n ")
	if len(appended) > maxAlignment {
		e.noteUnread(fmt.Errorf("%d bytes follow its end", len(e.Data)-length))
	}
	if markup.HidesScript(e.Data) {
		e.find(result.Script, "a script is hidden in it")
	}
}

func (e *examination) isPage() bool {
	isMailBody := e.place == inMail && e.IsAside && e.Type == result.Text && e.name.suffix != "txt"
	return e.Type == result.HTML || e.Type == result.SVG || e.name.hasSuffixIn(pageSuffixes) || isMailBody
}

func (e *examination) examinePage() {
	page, err := markup.ReadPage(e.Data)
	e.noteUnread(err)
	if !e.IsAside && !bytes.HasSuffix(bytes.TrimRight(e.Data, "\x00\t\r\n "), []byte(">")) {
		e.noteUnread(errAfterTags)
	}
	if page.Script != "" {
		e.find(result.Script, page.Script)
		// A page that is attached opens in a browser, which runs what a mail program would not.
		if e.place == inMail && !e.IsAside {
			e.find(result.ProgramInMail, e.name.whole+" has a script")
		}
	}
	if page.Object != "" {
		e.find(result.EmbeddedObject, "the element "+page.Object)
	}
	if page.Loads != "" {
		e.find(result.ExternalLink, page.Loads)
	}
	for _, address := range page.Templates {
		e.findTemplate(address)
	}
	for _, address := range page.Links {
		e.findHyperlink(address)
	}
}
