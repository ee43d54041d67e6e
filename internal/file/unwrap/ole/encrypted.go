package ole

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/officecrypt"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// emitDecrypted visits the streams that an Office file has encrypted, and returns the files that remain.
func (c *compoundFile) emitDecrypted(files []archive.StoredFile) ([]archive.StoredFile, error) {
	lock, err := officecrypt.Find(c.startOfStream)
	if err != nil {
		return files, fmt.Errorf("%w: %w", archive.ErrPassword, err)
	}
	if lock == nil || c.Probing {
		return files, nil
	}
	release, err := c.Reserve(2 * c.Content.Size)
	if err != nil {
		return files, err
	}
	defer release()
	streams := c.open(lock)
	if streams == nil {
		return files, archive.ErrPassword
	}
	for _, name := range slices.Sorted(maps.Keys(streams)) {
		at := slices.IndexFunc(files, func(f archive.StoredFile) bool { return f.Err == nil && strings.EqualFold(f.Name, name) })
		if at < 0 {
			continue
		}
		c.ExplainExtents(files[at].Pieces...)
		files = slices.Delete(files, at, at+1)
		m := archive.MemberOf(name, streams[name])
		if err := c.Admit(1, m.Size); err != nil {
			return files, err
		}
		if err := c.Emit(m); err != nil {
			return files, err
		}
	}
	return files, nil
}

// open returns nil if no password fits.
func (c *compoundFile) open(lock *officecrypt.Lock) officecrypt.Streams {
	try := func(password string) officecrypt.Streams {
		cost := archive.KeyRecipe{Password: password, Power: byte(bits.Len(uint(lock.Rounds)))}
		if c.Context.Err() != nil || !c.AdmitKey(cost) {
			return nil
		}
		return lock.Open(password)
	}
	if streams := try(officecrypt.DefaultPassword); streams != nil {
		return streams
	}
	for _, password := range c.Candidates() {
		if streams := try(password); streams != nil {
			c.Unlocked(password)
			return streams
		}
	}
	return nil
}

// startOfStream returns up to limit bytes of a stream of the root, or nil if there is no such stream.
func (c *compoundFile) startOfStream(name string, limit int) []byte {
	for _, e := range c.entries {
		if e.isStream && e.parent == 0 && strings.EqualFold(e.Name, name) {
			e.Pieces = e.Pieces.Cut(0, int64(limit))
			data, _ := Stream{Size: e.Pieces.Size(), file: c.Archive, stored: e.StoredFile}.Bytes() // damage is reported with the member
			return data
		}
	}
	return nil
}
