package pe

import (
	"bytes"
	"cmp"
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:embed ordinals.txt
var ordinalList string

// ordinalNames maps a DLL and an ordinal to a function.
var ordinalNames = sync.OnceValue(func() map[string]map[int64]string {
	dlls := map[string]map[int64]string{}
	for line := range strings.Lines(ordinalList) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		fields := strings.Fields(line) // the DLL, the first ordinal, and the functions from there on
		if dlls[fields[0]] == nil {
			dlls[fields[0]] = map[int64]string{}
		}
		first, _ := strconv.Atoi(fields[1])
		for i, name := range fields[2:] {
			dlls[fields[0]][int64(first+i)] = name
		}
	}
	return dlls
})

// nameOrdinals names the functions of the few DLLs that programs often import by ordinal.
func nameOrdinals(dll []byte, functions []Symbol) {
	if !slices.ContainsFunc(functions, func(f Symbol) bool { return f.Name == nil }) {
		return
	}
	names := ordinalNames()[string(bytes.ToLower(dll))]
	for i, f := range functions {
		if names != nil && f.Name == nil {
			functions[i].Name = []byte(cmp.Or(names[f.Ordinal], "ord"+strconv.FormatInt(f.Ordinal, 10)))
		}
	}
}
