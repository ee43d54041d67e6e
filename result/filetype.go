package result

// A FileType is a format's short name, such as PE, zip or DOCX. It fits the sentence "no model covers PDF files".
type FileType string

// The types that programs most often need to tell apart.
const (
	PE    FileType = "PE"
	ELF   FileType = "ELF"
	PDF   FileType = "PDF"
	Text  FileType = "text"
	Data  FileType = "data" // no known format
	Empty FileType = "empty"
)

// Further types of program.
const (
	MachO FileType = "Mach-O"
	APK   FileType = "APK"
	JAR   FileType = "JAR"
	MSI   FileType = "MSI"
	LNK   FileType = "LNK" // a Windows shortcut
)

// Further types of document.
const (
	DOCX    FileType = "DOCX" // with or without macros, as the next two
	XLSX    FileType = "XLSX"
	PPTX    FileType = "PPTX"
	OLE     FileType = "OLE" // a compound file, such as a DOC, an XLS or a PPT
	Zip     FileType = "zip" // also an OpenDocument file
	RTF     FileType = "RTF"
	OneNote FileType = "OneNote"
	Mail    FileType = "mail"
	HTML    FileType = "HTML"
	XML     FileType = "XML"
	SVG     FileType = "SVG"
)

// The types of picture, sound and font.
const (
	PNG   FileType = "PNG"
	JPEG  FileType = "JPEG"
	GIF   FileType = "GIF"
	Image FileType = "image" // of any other format
	Audio FileType = "audio"
	Font  FileType = "font"
)
