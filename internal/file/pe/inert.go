package pe

// InertSearchLimit is the offset below which FindInert looks for the signature.
const InertSearchLimit = 1024

// FindInert finds the signature and the section table by upper nibbles alone, so that it works on inert plots.
// Those keep only bits 4 to 7 of the signature's offset, and of the optional header's size, which is 0xe0 or 0xf0.
func FindInert(head []byte) (headerAt, tableAt int, found bool) {
	const (
		upper             = 0xf0
		optionalSizeField = 20
	)
	if len(head) <= newHeaderPointer || head[0]&upper != 'M'&upper || head[1]&upper != 'Z'&upper {
		return 0, 0, false
	}
	for row := int(head[newHeaderPointer] & upper); row < InertSearchLimit; row += 0x100 {
		for at := row; at < row+0x10 && at+OptionalOffset <= len(head); at += 4 {
			if head[at]&upper == 'P'&upper && head[at+1]&upper == 'E'&upper && (head[at+2]|head[at+3])&upper == 0 {
				return at, at + OptionalOffset + int(head[at+optionalSizeField]&upper), true
			}
		}
	}
	return 0, 0, false
}
