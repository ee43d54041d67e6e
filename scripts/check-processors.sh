#!/usr/bin/env bash
# Runs the kernels' tests, and the paper's pipeline on RGB plots, on emulated processors.
# Nehalem has no AVX, and Haswell has AVX2 but no AVX-512. Each must give the verdicts of the pure-Go twins.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -o "$work/amd64" ./cmd/malgrain
GOARCH=arm64 go build -o "$work/arm64" ./cmd/malgrain
qemu-aarch64 "$work/arm64" demo -o "$work/demo" >/dev/null
"$work/amd64" render "$work/demo/samples" --layout rgb224 -o "$work/plots"

# verdicts COMMAND... prints each plot's path, label and predicted class, as that malgrain gives them.
verdicts() {
  "$@" evaluate "$work/plots" --recipe sfta+gabor-gda --folds 2 --predictions "$work/predictions.csv" >/dev/null
  cut -d, -f1-3 "$work/predictions.csv"
}
verdicts env MALGRAIN_NOASM=1 "$work/amd64" >"$work/twins"

for processor in Nehalem Haswell; do
  # check=off silences qemu's list of the features that it does not emulate.
  emulator=(qemu-x86_64 -cpu "$processor,check=off")
  go test -exec "${emulator[*]}" ./internal/base/kernel
  verdicts "${emulator[@]}" "$work/amd64" >"$work/emulated"
  diff "$work/twins" "$work/emulated"
done

GOARCH=arm64 go vet ./internal/base/kernel
GOARCH=arm64 go test -exec qemu-aarch64 ./internal/base/kernel
verdicts qemu-aarch64 "$work/arm64" >"$work/emulated"
diff "$work/twins" "$work/emulated"
