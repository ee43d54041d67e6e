package upx

import (
	"bytes"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// Format is the registry's entry for UPX.
var Format = archive.Format{Name: "UPX", Is: mayBeUPX, Read: readUPX, Place: archive.WholeProgram, Packer: true}

var errModifiedUPX = archive.NotOpened(errAltered)

func mayBeUPX(head []byte) bool {
	f := pe.Parse(head)
	return f != nil && hasLayout(f)
}

// readUPX gives the unpacked program, which takes the overlay with it.
func readUPX(a *archive.Archive) error {
	data, release, err := a.LoadAll()
	if err != nil {
		return err
	}
	defer release()
	f := pe.Parse(data)
	if f == nil { // the file has changed
		return archive.ErrNotArchive
	}
	packed, err := Find(f, data)
	switch {
	case err != nil:
		return archive.NotOpened(err)
	case packed == nil:
		return archive.ErrNotArchive
	case packed.Modified && a.WrappersOnly: // what it wraps may be only an infected host
		return errModifiedUPX
	}
	if err := a.Admit(1, packed.Size); err != nil {
		return err
	}
	err = a.Emit(archive.Member{Name: "upx", Size: -1, Unpack: func(consume archive.Consumer) error {
		release, err := a.ReserveDictionary(packed.Memory)
		if err != nil {
			return err
		}
		defer release()
		program, err := packed.Unpack()
		if err != nil {
			return archive.NotOpened(err)
		}
		a.Explain(packed.Payload.Start, packed.Payload.End)
		a.Explain(packed.Overlay.Start, packed.Overlay.End)
		a.End = packed.Overlay.End
		return consume(bytes.NewReader(program))
	}})
	if err == nil && packed.Modified {
		return errModifiedUPX
	}
	return err
}
