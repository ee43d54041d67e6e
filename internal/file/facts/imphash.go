package facts

import (
	"bytes"
	"crypto/md5"
	"fmt"

	"github.com/malgrain/malgrain/internal/file/pe"
)

// imphash is Mandiant's hash of the imported functions in their order, as pefile computes it.
func imphash(view *pe.View) string {
	if view == nil || len(view.Imports) == 0 {
		return ""
	}
	var list []byte
	for _, dll := range view.Imports {
		name := bytes.ToLower(dll.Name)
		switch stem := max(len(name)-len(".dll"), 0); string(name[stem:]) {
		case ".dll", ".ocx", ".sys":
			name = name[:stem]
		}
		for _, f := range dll.Functions {
			list = append(append(append(append(list, ','), name...), '.'), f.Name...)
			if len(f.Name) == 0 {
				list = fmt.Append(list, "ord", f.Ordinal)
			}
		}
	}
	return fmt.Sprintf("%x", md5.Sum(bytes.ToLower(list[1:])))
}
