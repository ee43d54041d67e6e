//go:build !noasm

package kernel

func init() {
	if !hasAVX2 {
		return
	}
	indexMagic = func(m *Magics, data []byte, from int) int {
		if blocks := (len(data) - from - (MagicLength - 1)) / 32; blocks > 0 {
			from += skipToMagicAVX2(&m.nibbles, data[from:], blocks)
		}
		return indexMagicGo(m, data, from)
	}
}
