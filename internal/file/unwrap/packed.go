package unwrap

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/unwrap/nsis"
	"github.com/malgrain/malgrain/internal/file/unwrap/upx"
)

// Packers and installers have many forks, so one that cannot be read is called not opened, and never damaged.
func notOpened(cause error) error { return fmt.Errorf("%w: %w", ErrNotOpened, cause) }

var errModifiedUPX = notOpened(upx.ErrAltered)

func mayBeUPX(head []byte) bool {
	f := pe.Parse(head)
	return f != nil && upx.HasLayout(f)
}

// readUPX gives the unpacked program, which takes the overlay with it.
func (a *archive) readUPX() error {
	data, release, err := a.loadAll()
	if err != nil {
		return err
	}
	defer release()
	f := pe.Parse(data)
	if f == nil { // the file has changed
		return errNotArchive
	}
	packed, err := upx.Find(f, data)
	switch {
	case err != nil:
		return notOpened(err)
	case packed == nil:
		return errNotArchive
	case packed.Modified && a.WrappersOnly: // what it wraps may be only an infected host
		return errModifiedUPX
	}
	if err := a.admit(1, packed.Size); err != nil {
		return err
	}
	err = a.emit(Member{Name: "upx", Size: -1, extract: func(consume Consumer) error {
		release, err := a.reserveDictionary(packed.Memory)
		if err != nil {
			return err
		}
		defer release()
		program, err := packed.Unpack()
		if err != nil {
			return notOpened(err)
		}
		a.noteGap(0, packed.Payload.Start)
		a.noteGap(packed.Payload.End, packed.Overlay.Start)
		a.end = packed.Overlay.End
		return consume(bytes.NewReader(program))
	}})
	if err == nil && packed.Modified {
		return errModifiedUPX
	}
	return err
}

// readNSIS gives every block but the script. Unless they account for the whole installer, its bytes are searched too.
func (a *archive) readNSIS() error {
	installer, err := nsis.Open(a, a.content.size)
	switch {
	case err != nil:
		return notOpened(err)
	case a.probing: // the header tells where it ends
		a.end = installer.Size
		return a.emit(Member{})
	}
	a.end = nsis.MagicOffset + int64(len(nsis.Magic))
	if installer.Dictionary > MaxDictionary {
		return errDictionary
	}
	release, err := a.reserveDictionary(installer.Memory)
	if err != nil {
		return err
	}
	defer release()
	slack, err := installer.Walk(a.emitBlock)
	switch {
	case errors.Is(err, nsis.ErrDamaged) || errors.Is(err, nsis.ErrLimit):
		return notOpened(err)
	case err == nil && slack > maxSlack:
		return ErrNotOpened
	case !a.declined:
		a.end = installer.Size
	}
	return err
}

func (a *archive) emitBlock(block nsis.Member, content io.Reader) error {
	if block.Role == nsis.Script {
		return a.admit(0, block.Size)
	}
	if err := a.admit(1, max(block.Size, 0)); err != nil {
		return err
	}
	if block.Size < 0 {
		content = &meter{session: a.Session, r: content}
	}
	return a.emit(Member{Name: block.Name, Size: block.Size, extract: func(consume Consumer) error {
		err := consume(content)
		if errors.Is(err, nsis.ErrDamaged) {
			return notOpened(err)
		}
		return err
	}})
}
