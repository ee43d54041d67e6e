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
