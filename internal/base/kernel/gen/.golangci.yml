version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - gocritic
    - misspell
    - revive
    - unconvert
    - unparam
  exclusions:
    rules:
      - text: dot.imports # they let a generator read like assembly, as avo intends
        linters: [revive, staticcheck]
formatters:
  enable:
    - gofmt
