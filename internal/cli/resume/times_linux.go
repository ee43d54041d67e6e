package resume

import (
	"fmt"
	"io/fs"
	"syscall"
)

// changeTimes includes the inode's time, because a program can set the other one back, as cp -p does.
func changeTimes(info fs.FileInfo) string {
	return fmt.Sprint(info.ModTime().UnixNano(), info.Sys().(*syscall.Stat_t).Ctim.Nano())
}
