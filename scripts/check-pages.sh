#!/usr/bin/env bash
# Lints the pages' scripts and checks their types. It needs Node.js 20 or later.
set -euo pipefail
cd "$(dirname "$0")/.."

# Outside the checkout, where `go ./...` would find Go files among npm's packages.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/malgrain-ci/pages
mkdir -p "$tools"
cp scripts/pages/{package.json,package-lock.json,eslint.config.js} "$tools"
npm ci --prefix "$tools" --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel error

"$tools/node_modules/.bin/eslint" --config "$tools/eslint.config.js" --max-warnings 0 internal
"$tools/node_modules/.bin/tsc" --checkJs --project scripts/pages
