package source

// An archive that wraps a single file stands for that file: in a data set, in an explanation, and for an update.
// These two predicates say what counts.

// IsWrapper reports an archive, a mail or a packer that was opened. A package, such as an APK, is a file in its own right.
func (s *Sample) IsWrapper() bool { return s.Archive && s.Format != "" && !s.Package && s.Err == nil }

// IsContentOf reports whether a member is something that the item at outer was made to carry, and not clutter or a mail's text.
func (s *Sample) IsContentOf(outer string) bool {
	return !s.Carved && !s.IsAside && !IsStrayMember(outer, s.Path)
}

// Sole returns the only file that t wraps, however deeply. It returns nil if t is no wrapper, or holds several.
func (t *Tree[T]) Sole() *Tree[T] {
	if !t.IsWrapper() {
		return nil
	}
	files := t.appendContents(nil, t.Path)
	if len(files) != 1 {
		return nil
	}
	return files[0]
}

func (t *Tree[T]) appendContents(files []*Tree[T], outer string) []*Tree[T] {
	for _, member := range t.Members {
		switch {
		case !member.IsContentOf(outer):
		case member.IsWrapper():
			files = member.appendContents(files, outer)
		default:
			files = append(files, member)
		}
	}
	return files
}
