#!/bin/sh
# Regenerates the assembly of the named groups, or of all.
set -eu
cd "$(dirname "$0")"
[ $# -gt 0 ] || set -- */
for group; do
  group=${group%/}
  go run "./$group" -pkg kernel -out "../${group}_gen_amd64.s" -stubs "../${group}_gen_amd64.go"
done
