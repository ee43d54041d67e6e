package ember

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"sync"
)

// A pattern is something that the vector counts strings for holding.
type pattern struct {
	name  string // for its column; empty if its text will do
	about string // for an analyst
	// A pattern with starts is one of those texts, each of four bytes or more, where context allows. The others are in shapes.go.
	starts  []string
	anyCase bool
	context func(data []byte, start, end int) bool
}

func exact(text string) pattern { return pattern{about: strconv.Quote(text), starts: []string{text}} }

func anyCase(text string) pattern {
	p := exact(text)
	p.anyCase = true
	return p
}

// The places of the patterns that have no fixed text.
const (
	walletPattern = 15
	emailPattern  = 32 // thrember looks for a MAC address here too
	drivePattern  = 38
	ipv4Pattern   = 49
	ipv6Pattern   = 50
	macPattern    = 53
	urlPattern    = 73
)

const alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

// patterns is the list of EMBER2024's authors, in their order and with their spelling.
var patterns = [headerAt - patternsAt]pattern{
	{name: "click", about: `"click"`, starts: []string{"click"}, anyCase: true, context: followsPrintable},
	exact("/EmbeddedFile"), exact("/FlateDecode"), exact("/URI"), exact("/bin/"), exact("/dev/"), exact("/proc/"),
	exact("/tmp/"), exact("/usr/"), anyCase("<script"), exact("Invoke-Command"), exact("Invoke-Expression"),
	exact("Start-process"), anyCase("base64"),
	{name: "base64_alphabet", about: "the Base64 alphabet", starts: []string{alphanumeric}, context: endsAlphabet},
	walletPattern: {name: "wallet_address", about: "text shaped like a Bitcoin address"},
	anyCase("cache"), anyCase("certificate"), anyCase("clipboard"), anyCase("command"), anyCase("connect"), anyCase("cookie"),
	anyCase("create"), exact("crypt"), anyCase("debug"), anyCase("decode"), anyCase("delete"), anyCase("desktop"),
	anyCase("directory"), anyCase("disk"), exact("!This program "), anyCase("download"),
	emailPattern: {name: "email", about: "a MAC address"},
	anyCase("encode"), anyCase("enum"), anyCase("environment"), anyCase("exit"), anyCase("file"),
	drivePattern: {name: "drive", about: `"C:/"`},
	anyCase("ftp:"), anyCase("get /"), anyCase("hidden"), anyCase("hostname"), anyCase("html"), anyCase("http/"),
	anyCase("http://"), anyCase("https://"), anyCase("install"), anyCase("internet"),
	ipv4Pattern: {name: "ipv4", about: "an IPv4 address"},
	ipv6Pattern: {name: "ipv6", about: "text shaped like an IPv6 address"},
	anyCase("javascript"), anyCase("keyboard"),
	macPattern: {name: "mac", about: "a MAC address"},
	anyCase("memory"), anyCase("module"), anyCase("mutex"), anyCase("onclick"), anyCase("password"), anyCase("post /"),
	anyCase("powershell"), anyCase("privilege"), anyCase("process"),
	{name: "registry_key", about: "a registry key", starts: []string{"KHEY_", "KHLM", "HKCU"}, context: startsWord},
	anyCase("remote"), anyCase("resource"), anyCase("security"), anyCase("service"), anyCase("shell"), anyCase("snapshot"),
	anyCase("system"), anyCase("thread"), anyCase("token"),
	urlPattern: {name: "url", about: "a URL"},
	anyCase("user-agent"), anyCase("wallet"), anyCase("window"),
}

func (p *pattern) matches(data []byte, at int) bool {
	for _, text := range p.starts {
		found := data[at:min(at+len(text), len(data))]
		if string(found) == text || p.anyCase && bytes.EqualFold(found, []byte(text)) {
			return p.context == nil || p.context(data, at, at+len(text))
		}
	}
	return false
}

// slotBits trades room in the processor's cache for fewer false candidates.
const slotBits = 14

// A patternIndex finds the patterns that may start with four given bytes.
type patternIndex struct {
	slots      [1 << slotBits]uint8 // a place in candidates, of which the first is empty
	candidates [][]int
}

// slotOf hashes four bytes, without regard to case.
func slotOf(four uint32) uint32 { return (four | 0x20202020) * 0x9e3779b1 >> (32 - slotBits) }

var indexPatterns = sync.OnceValue(func() *patternIndex {
	index := &patternIndex{candidates: make([][]int, 1)}
	for i, p := range patterns {
		for _, text := range p.starts {
			slot := &index.slots[slotOf(binary.BigEndian.Uint32([]byte(text)))]
			if *slot == 0 {
				*slot = uint8(len(index.candidates))
				index.candidates = append(index.candidates, nil)
			}
			index.candidates[*slot] = append(index.candidates[*slot], i)
		}
	}
	return index
})
