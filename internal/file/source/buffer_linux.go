package source

import "golang.org/x/sys/unix"

// adviseHugePages spares most of the page faults of filling a large buffer. The system is free to ignore it.
func adviseHugePages(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }
