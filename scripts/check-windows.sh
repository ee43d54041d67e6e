#!/usr/bin/env bash
# Runs the demo and the tests of paths on the Windows build, under Wine.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
export WINEPREFIX=$work/prefix WINEDEBUG=-all
trap 'wineserver --wait; rm -rf "$work"' EXIT
wineboot --init

# Go's runtime takes random bytes from a DLL that Wine 8.0 lacks. This one forwards to an older name of the function.
random_dll=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [ ! -e "$random_dll" ]; then
  printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$work/random.def"
  x86_64-w64-mingw32-ld --shared --entry 0 -o "$random_dll" "$work/random.def"
fi

# The tag and the linker's flag are for internal/testkit/testenv/wine_windows.go.
test_in_wine() { GOOS=windows GOARCH=amd64 go test -exec wine -tags wine -ldflags=-checklinkname=0 "$@"; }
test_in_wine ./internal/file/source -run Junctions
test_in_wine ./cmd/malgrain -run 'TestScripts/^(demo|windows)$'
