package nsis

import (
	"errors"
	"io"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// Format is the registry's entry for NSIS.
var Format = archive.Format{Name: "NSIS", Read: readNSIS, Magic: Magic, MagicAt: MagicOffset, Place: archive.InOverlay, Packer: true}

// readNSIS gives every block but the script. Unless they account for the whole installer, its bytes are searched too.
func readNSIS(a *archive.Archive) error {
	installer, err := Open(a, a.Content.Size)
	switch {
	case err != nil:
		return archive.NotOpened(err)
	case a.Probing: // the header tells where it ends
		a.End = installer.Size
		return a.Emit(archive.Member{})
	}
	a.End = MagicOffset + int64(len(Magic))
	a.Explain(0, a.End)
	if installer.Dictionary > archive.MaxDictionary {
		return archive.ErrDictionary
	}
	release, err := a.ReserveDictionary(installer.Memory)
	if err != nil {
		return err
	}
	defer release()
	slack, err := installer.Walk(func(block Member, content io.Reader) error { return emitBlock(a, block, content) })
	switch {
	case errors.Is(err, ErrDamaged) || errors.Is(err, ErrLimit):
		return archive.NotOpened(err)
	case err == nil && slack > archive.MaxSlack:
		return archive.ErrNotOpened
	case !a.Declined:
		a.End = installer.Size
		a.Explain(0, a.End)
	}
	return err
}

func emitBlock(a *archive.Archive, block Member, content io.Reader) error {
	if block.Role == Script {
		return a.Admit(0, block.Size)
	}
	if err := a.Admit(1, max(block.Size, 0)); err != nil {
		return err
	}
	if block.Size < 0 {
		content = &archive.Meter{Session: a.Session, R: content}
	}
	return a.Emit(archive.Member{Name: block.Name, Size: block.Size, Unpack: func(consume archive.Consumer) error {
		err := consume(content)
		if errors.Is(err, ErrDamaged) {
			return archive.NotOpened(err)
		}
		return err
	}})
}
