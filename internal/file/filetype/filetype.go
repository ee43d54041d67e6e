// Package filetype tells a file's format from its first bytes.
package filetype

import (
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/result"
)

// typeNames holds the media types, and the families of them, that have a name. Any other takes its parent's.
var typeNames = map[string]result.FileType{
	"application/vnd.microsoft.portable-executable": "DOS", // it starts with MZ, but is not PE
	"application/x-elf":                             result.ELF,
	"application/x-mach-binary":                     result.MachO,
	"application/x-java-applet":                     "Java class",
	"application/wasm":                              "WebAssembly",
	"application/vnd.android.package-archive":       result.APK,
	"application/java-archive":                      result.JAR,
	"application/x-ms-installer":                    result.MSI,
	"application/x-ms-shortcut":                     result.LNK,
	"application/x-shockwave-flash":                 "Flash",

	"application/zip":                       result.Zip,
	"application/x-7z-compressed":           "7z",
	"application/vnd.rar":                   "RAR",
	"application/vnd.ms-cab-compressed":     "CAB",
	"application/x-tar":                     "tar",
	"application/x-archive":                 "ar",
	"application/vnd.debian.binary-package": "deb",
	"application/x-rpm":                     "RPM",
	"application/gzip":                      "gzip",
	"application/x-bzip2":                   "bzip2",
	"application/x-xz":                      "xz",
	"application/zstd":                      "zstd",

	"application/pdf":             result.PDF,
	"application/x-ole-storage":   result.OLE,
	"application/vnd.ms-outlook":  result.Mail,
	"message/rfc822":              result.Mail,
	"application/onenote":         result.OneNote,
	"application/vnd.ms-htmlhelp": "CHM",
	"application/vnd.sqlite3":     "SQLite",
	"text/rtf":                    result.RTF,
	"text/html":                   result.HTML,
	"text/xml":                    result.XML,
	"text/plain":                  result.Text,

	"application/vnd.openxmlformats-officedocument.wordprocessingml.document":   result.DOCX,
	"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet":         result.XLSX,
	"application/vnd.openxmlformats-officedocument.presentationml.presentation": result.PPTX,

	"image/png":     result.PNG,
	"image/jpeg":    result.JPEG,
	"image/gif":     result.GIF,
	"image/svg+xml": result.SVG,
	"image":         result.Image,
	"audio":         result.Audio,
	"video":         "video",
	"font":          result.Font,
}

// Of returns the format that a file's first bytes show. Its time does not grow with the file.
func Of(data []byte) result.FileType {
	const isoMagicAt, isoMagic = 0x8001, "CD001\x01" // further in than mimetype looks
	switch {
	case len(data) == 0:
		return result.Empty
	case pe.Is(data):
		return result.PE
	}
	for m := mimetype.Detect(data); m != nil; m = m.Parent() {
		media, _, _ := strings.Cut(m.String(), ";")
		family, _, _ := strings.Cut(media, "/")
		for _, key := range [...]string{media, family} {
			if name, ok := typeNames[key]; ok {
				return name
			}
		}
	}
	if len(data) >= isoMagicAt+len(isoMagic) && string(data[isoMagicAt:][:len(isoMagic)]) == isoMagic {
		return "ISO"
	}
	return result.Data
}
