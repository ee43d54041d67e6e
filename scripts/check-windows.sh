#!/usr/bin/env bash
# Runs the demo and the tests of paths on the Windows build, under Wine.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
mounted=$(mktemp -d -p /dev/shm)
export WINEPREFIX=$work/prefix WINEDEBUG=-all
trap 'wineserver --wait; rm -rf "$work" "$mounted"' EXIT
wineboot --init

# Go's runtime takes random bytes from a DLL that Wine 8.0 lacks. This one forwards to an older name of the function.
random_dll=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [ ! -e "$random_dll" ]; then
  printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$work/random.def"
  x86_64-w64-mingw32-ld --shared --entry 0 -o "$random_dll" "$work/random.def"
fi

export GOOS=windows GOARCH=amd64
# The tag and the linker's flag are for internal/testkit/testenv/wine_windows.go.
go test -exec wine -tags wine -ldflags=-checklinkname=0 ./cmd/malgrain -run 'TestScripts/^(demo|windows)$'

# Wine cannot make a junction, but shows a mount point as one. Walk folders behind it, and replace a file there.
go build -o "$work/malgrain.exe" ./cmd/malgrain
demo=Z:$mounted/demo
wine "$work/malgrain.exe" demo -o "$demo" >/dev/null
wine "$work/malgrain.exe" train "$demo/samples" --recipe sfta-gda -o "$demo/model.mg"
