package office

import "bytes"

// rtfDictionary is what the window of compressed RTF starts with ([MS-OXRTFCP] 2.1.2.1).
const rtfDictionary = `{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript \fdecor ` +
	`MS Sans SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0` + "\r\n" +
	`\par \pard\plain\f0\fs20\b\i\u\tab\tx`

// IsCompressedRTF reports the form in which Outlook keeps a message's text.
func IsCompressedRTF(data []byte) bool {
	kind := string(slice(data, 8, 4))
	return kind == "LZFu" || kind == "MELA"
}

// decompressRTF gives at most eight times as much as it takes, up to maxDecompressed.
func decompressRTF(data []byte) []byte {
	const headerSize, windowSize, shortestCopy = 16, 4096, 2
	isStored := bytes.Equal(slice(data, 8, 4), []byte("MELA"))
	data = slice(data, headerSize, len(data))
	if isStored {
		return data
	}
	out := append(make([]byte, windowSize), rtfDictionary...) // an empty window comes first, so that all can refer back
	start := len(out)
	for len(data) > 0 && len(out) < maxDecompressed {
		flags := data[0]
		data = data[1:]
		for bit := 0; bit < 8 && len(data) > 0; bit++ {
			if flags>>bit&1 == 0 {
				out = append(out, data[0])
				data = data[1:]
				continue
			}
			reference := u8(data, 0)<<8 | u8(data, 1)
			data = slice(data, 2, len(data))
			distance := (len(out) - reference>>4) % windowSize
			if distance == 0 {
				return out[start:]
			}
			for range reference&0xf + shortestCopy {
				out = append(out, out[len(out)-distance])
			}
		}
	}
	return out[start:]
}
