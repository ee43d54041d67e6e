package facts

import (
	"crypto/md5"
	"fmt"
	"path"
	"strings"

	"github.com/malgrain/malgrain/internal/file/pe"
)

// imphash is Mandiant's hash of the imported functions in their order, as pefile computes it.
func imphash(view *pe.View) string {
	if view == nil || len(view.Imports) == 0 {
		return ""
	}
	var list []string
	for _, dll := range view.Imports {
		name := strings.ToLower(string(dll.Name))
		switch suffix := path.Ext(name); suffix {
		case ".dll", ".ocx", ".sys":
			name = strings.TrimSuffix(name, suffix)
		}
		for _, f := range dll.Functions {
			function := strings.ToLower(string(f.Name))
			if function == "" {
				function = fmt.Sprint("ord", f.Ordinal)
			}
			list = append(list, name+"."+function)
		}
	}
	return fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(list, ","))))
}
