//go:build !noasm

package kernel

func init() {
	if !hasAVX2 {
		return
	}
	lzmaBulk = func(s *LZMA) {
		_ = s.Window[s.End : len(s.Window)+WindowSlack][:len(s.Window)-s.End] // what the assembly relies on
		lzmaAVX2(s)
	}
}
