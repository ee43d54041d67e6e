package cab

import (
	"bytes"
	"compress/flate"
	"slices"
)

type Folder struct {
	Method  uint16
	Content []byte
}

type File struct {
	Name                string
	Folder, Start, Size int
}

// Of writes a cabinet with reserve areas. Unlike gcab's, its MSZIP blocks refer to those before them.
func Of(folders []Folder, files []File, blockSize int) []byte {
	const headerReserve, folderReserve, blockReserve = 20, 2, 3
	var table, data, index []byte
	for _, f := range files {
		table = le.AppendUint16(le.AppendUint32(le.AppendUint32(table, uint32(f.Size)), uint32(f.Start)), uint16(f.Folder))
		table = append(append(append(table, make([]byte, 6)...), f.Name...), 0)
	}
	filesAt := headerSize + 4 + headerReserve + len(folders)*(folderEntrySize+folderReserve)
	for _, f := range folders {
		index = le.AppendUint32(index, uint32(filesAt+len(table)+len(data)))
		index = le.AppendUint16(le.AppendUint16(index, uint16((len(f.Content)+blockSize-1)/blockSize)), f.Method)
		index = append(index, make([]byte, folderReserve)...)
		for at := 0; at < len(f.Content); at += blockSize {
			plain := f.Content[at:min(at+blockSize, len(f.Content))]
			block := plain
			if f.Method == methodMSZIP {
				packed := bytes.NewBufferString("CK")
				w, _ := flate.NewWriterDict(packed, 9, f.Content[:at])
				_, _ = w.Write(plain)
				_ = w.Close()
				block = packed.Bytes()
			}
			sizes := le.AppendUint16(le.AppendUint16(nil, uint16(len(block))), uint16(len(plain)))
			data = slices.Concat(le.AppendUint32(data, checksum(block)^le.Uint32(sizes)), sizes, make([]byte, blockReserve), block)
		}
	}
	header := make([]byte, headerSize+4+headerReserve)
	copy(header, "MSCF")
	le.PutUint32(header[8:], uint32(filesAt+len(table)+len(data)))
	le.PutUint32(header[16:], uint32(filesAt))
	copy(header[24:], []byte{3, 1, byte(len(folders)), 0, 0, 0, hasReserve})
	le.PutUint16(header[28:], uint16(len(files)))
	copy(header[headerSize:], []byte{headerReserve, 0, folderReserve, blockReserve})
	return slices.Concat(header, index, table, data)
}
