//go:build !linux && !darwin

package resume

import (
	"fmt"
	"io/fs"
)

func changeTimes(info fs.FileInfo) string { return fmt.Sprint(info.ModTime().UnixNano()) }
