#!/usr/bin/env bash
# Gathers harmless files into OUT, a folder for each package, for `go run ./scripts/thresholds`.
# It needs Debian, ../shared, and the packages g++-mingw-w64, mono-mcs, rustc, libstd-rust-dev-windows and nsis.
set -euo pipefail
tools=$(realpath "$(dirname "$0")/../../../shared/tools")
mkdir -p "${1:?usage: gather.sh OUT}"
out=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$tools/get-benign" "$out"
"$tools/get-benign" "$out" "$tools/modern.txt"
"$tools/get-benign" --documents "$out" "$tools/documents.txt"
# Short PDFs score far above long ones. These packages have many.
printf 'deb %s\n' fonts-lmodern texlive-base texlive-latex-recommended texlive-pictures r-base-core r-cran-survival python-matplotlib-data >pdfs.txt
"$tools/get-benign" --documents "$out" pdfs.txt
upx=$("$tools/get-upx" "$work/upx")

# This machine's Linux programs, by their first letter in place of a package.
for program in /usr/bin/* /usr/sbin/*; do
  if [ -f "$program" ] && [ ! -L "$program" ] && [ "$(head -c 4 "$program" | tr -d '\0\177')" = ELF ]; then
    name=$(basename "$program")
    mkdir -p "$out/linux-${name:0:1}"
    ln -sf "$program" "$out/linux-${name:0:1}/"
  fi
done

# Small programs score highest of all, so each language builds some, in its usual ways.
build_c() { # NAME BODY
  local dir=$out/c-$1
  mkdir -p "$dir"
  printf '#include <stdio.h>\n#include <time.h>\n#include <windows.h>\nint main(int n, char **args) { %s return 0; }\n' "$2" >main.c
  for cc in {x86_64,i686}-w64-mingw32-gcc; do
    for flags in -O0 -O2 "-O2 -s" "-Os -s -static" "-O2 -s -mwindows"; do
      # shellcheck disable=SC2086 # several flags
      "$cc" $flags main.c -o "$dir/$cc${flags// /}.exe"
    done
    "$cc" -O2 -shared main.c -o "$dir/$cc.dll"
    "$cc" -O2 -s -shared main.c -o "$dir/$cc-s.dll"
  done
  x86_64-w64-mingw32-g++ -O2 -s -static -x c++ -include iostream main.c -o "$dir/c++.exe"
  if ! grep -q 'Message\|GetTick' main.c; then
    sed -i /windows.h/d main.c
    gcc -O2 main.c -o "$dir/linux"
    gcc -O2 -s -static main.c -o "$dir/linux-static"
  fi
}
build_c hello 'puts("Hello, world");'
build_c echo 'for (int i = 1; i < n; i++) printf("%s\n", args[i]);'
build_c box 'MessageBoxA(0, "Hello", "Hello", 0);'
build_c clock 'printf("%ld %lu\n", (long)time(0), GetTickCount());'
build_c count 'FILE *f = fopen(args[1], "r"); int lines = 0, c; while ((c = fgetc(f)) > 0) lines += c == 10; printf("%d\n", lines);'
build_c nothing ''

build_go() { # NAME IMPORTS BODY
  local dir=$out/go-$1
  printf 'package main\nimport (%s)\nfunc main() { %s }\n' "$2" "$3" >main.go
  for target in windows/amd64 windows/386 linux/amd64; do
    for flags in "" "-s -w" "-s -w -H=windowsgui"; do
      if [[ $target == windows/* || $flags != *gui ]]; then
        CGO_ENABLED=0 GOOS=${target%/*} GOARCH=${target#*/} go build -ldflags "$flags" -o "$dir/${target/\//-}${flags// /}" main.go
      fi
    done
  done
}
build_go hello '"fmt"' 'fmt.Println("Hello, world")'
build_go print '' 'println("Hello, world")'
build_go echo '"fmt"; "os"' 'fmt.Println(os.Args[1:])'
build_go clock '"fmt"; "time"' 'fmt.Println(time.Now())'
build_go cat '"io"; "os"' 'io.Copy(os.Stdout, os.Stdin)'
build_go json '"encoding/json"; "os"' 'json.NewEncoder(os.Stdout).Encode(os.Args)'

build_mono() { # NAME BODY
  local dir=$out/mono-$1
  mkdir -p "$dir"
  printf 'using System; class Program { static void Main(string[] args) { %s } }\n' "$2" >main.cs
  for flags in -target:exe -target:winexe -platform:x86 -platform:x64 -target:library; do
    mcs "$flags" -out:"$dir/${flags#*:}.exe" main.cs
  done
}
build_mono hello 'Console.WriteLine("Hello, world");'
build_mono echo 'Console.WriteLine(string.Join(" ", args));'
build_mono count 'Console.WriteLine(System.IO.File.ReadAllLines(args[0]).Length);'

build_rust() { # NAME BODY
  local dir=$out/rust-$1
  mkdir -p "$dir"
  printf 'fn main() { %s }\n' "$2" >main.rs
  for flags in -Copt-level=0 -O "-O -Cstrip=symbols"; do
    # shellcheck disable=SC2086 # several flags
    /usr/bin/rustc --target x86_64-pc-windows-gnu $flags main.rs -o "$dir/windows${flags// /}.exe"
  done
  /usr/bin/rustc -O main.rs -o "$dir/linux"
}
build_rust hello 'println!("Hello, world");'
build_rust echo 'println!("{:?}", std::env::args());'
build_rust clock 'println!("{:?}", std::time::SystemTime::now());'

# Two programs of each package are also packed, and one is put in an installer.
for dir in "$out"/*/; do
  mapfile -t programs < <(find -L "$dir" -type f -size +30k -size -2000k ! -name 'upx-*' ! -name 'setup*' \( -name '*.exe' -o -name 'windows-*' -o -name 'linux-*' -o -path '*/linux-*' \) | sort | head -2)
  for program in "${programs[@]}"; do
    "$upx" -qqf -o "${dir}upx-$(basename "$program")" "$(realpath "$program")" >/dev/null 2>&1 || true # UPX refuses some, such as .NET's
  done
  if [[ ${programs[0]:-} == *.exe ]]; then
    printf 'OutFile "%ssetup.exe"\nSection\nSetOutPath $INSTDIR\nFile "%s"\nSectionEnd\n' "$dir" "${programs[0]}" >setup.nsi
    makensis -V1 setup.nsi
  fi
done
