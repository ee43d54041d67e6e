package unwrap

import (
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/cab"
	"github.com/malgrain/malgrain/internal/file/unwrap/iso"
	"github.com/malgrain/malgrain/internal/file/unwrap/mail"
	"github.com/malgrain/malgrain/internal/file/unwrap/nsis"
	"github.com/malgrain/malgrain/internal/file/unwrap/ole"
	"github.com/malgrain/malgrain/internal/file/unwrap/rar"
	"github.com/malgrain/malgrain/internal/file/unwrap/sevenzip"
	"github.com/malgrain/malgrain/internal/file/unwrap/stream"
	"github.com/malgrain/malgrain/internal/file/unwrap/tar"
	"github.com/malgrain/malgrain/internal/file/unwrap/unopened"
	"github.com/malgrain/malgrain/internal/file/unwrap/upx"
	"github.com/malgrain/malgrain/internal/file/unwrap/zip"
)

// formats is the registry. The first that recognises a file's head, and does not find itself mistaken, reads it.
var formats = []archive.Format{
	tar.Format,
	zip.Format,
	sevenzip.Format,
	stream.Gzip,
	stream.XZ,
	stream.Bzip2,
	stream.Zstandard,
	rar.Format,
	cab.Format,
	ole.Format,
	mail.TNEF,
	upx.Format,
	nsis.Format,
	iso.Format,
	unopened.ARJ,
	unopened.LZH,
	unopened.DiskImage,
	mail.Mbox,
	mail.Format,
	mail.EMLX,
	mail.SMIME,
	stream.HexDump,
	stream.Zlib,
}
