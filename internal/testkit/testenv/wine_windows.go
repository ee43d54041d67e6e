//go:build wine

package testenv

import _ "unsafe" // for linkname

// Under Wine 8.0, os.RemoveAll fails, and with it every test that has a temporary folder.
// This makes Go delete files as it does on older Windows. It needs -ldflags=-checklinkname=0.
//
//go:linkname deleteAsOnOldWindows internal/syscall/windows.TestDeleteatFallback
var deleteAsOnOldWindows bool

func init() { deleteAsOnOldWindows = true }
