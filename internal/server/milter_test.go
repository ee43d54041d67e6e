//go:build unix

package server

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/malgrain/malgrain/internal/server/clamd"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/internal/testkit/testproc"
)

// milterConf is the configuration in docs/operator.md, in the foreground and with a test's paths.
const milterConf = `MilterSocket unix:%[1]s/milter.sock
ClamdSocket %[2]s
MaxFileSize 100M
OnInfected Reject
RejectMsg Refused: %%v
OnFail Defer
Foreground yes
TemporaryDirectory %[1]s
`

// startMilter runs the real clamav-milter against the service, and returns its socket.
func (s running) startMilter(t *testing.T) string {
	dir, address := filepath.Dir(socketPath(t)), s.Clamd.Addr()
	conf, socket := filepath.Join(dir, "conf"), filepath.Join(dir, "milter.sock")
	must(0, os.WriteFile(conf, fmt.Appendf(nil, milterConf, dir, address.Network()+":"+address.String()), 0o600))
	milter := testproc.Start(t, exec.Command(testenv.Program(t, "clamav-milter"), "-c", conf))
	testproc.Await(t, "the milter's socket", func() bool {
		conn, err := net.Dial("unix", socket)
		return milter.Ended() || err == nil && conn.Close() == nil
	})
	// It opens the socket before it has probed the service, and until then defers all mail.
	testproc.Await(t, "the milter to find the service", func() bool { return deliver(socket, benign) != "defer" })
	return socket
}

// deliver plays a mail server that has a message with an attachment, in libmilter's protocol. It returns the milter's decision.
func deliver(socket string, attachment []byte) string {
	conn := must(net.Dial("unix", socket))
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	body := "--b\r\n\r\nSee the file.\r\n--b\r\nContent-Disposition: attachment; filename=file\r\nContent-Transfer-Encoding: base64\r\n\r\n"
	for line := range slices.Chunk(attachment, 57) {
		body += base64.StdEncoding.EncodeToString(line) + "\r\n"
	}
	packets := []string{
		"O\x00\x00\x00\x06\x00\x00\x01\xff\x00\x1f\xff\xff", // version 6, with every action and option
		"Cclient\x00U", "M<a@example.org>\x00", "R<b@example.org>\x00",
		"LFrom\x00a@example.org\x00", "LMIME-Version\x001.0\x00", "LContent-Type\x00multipart/mixed; boundary=b\x00",
	}
	for chunk := range slices.Chunk([]byte(body+"--b--\r\n"), 32<<10) {
		packets = append(packets, "B"+string(chunk))
	}
	for _, packet := range append(packets, "E") {
		must(conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(packet))), packet...)))
		var length uint32
		must(0, binary.Read(conn, binary.BigEndian, &length))
		switch reply := string(must(io.ReadAll(io.LimitReader(conn, int64(length))))); reply[0] {
		case 'a':
			return "accept"
		case 't':
			return "defer"
		case 'y':
			return strings.Trim(reply[1:], "\x00")
		}
	}
	return "no decision"
}

func TestClamavMilterFiltersMail(t *testing.T) {
	locked := lockedZip(t)
	for _, c := range []struct {
		clamd  string // on a socket the milter passes a file, and on TCP a stream
		action clamd.Action
		locked string
	}{
		{socketPath(t), clamd.Fail, "defer"},
		{socketPath(t), clamd.Flag, "550 5.7.1 Refused: Heuristics.Encrypted.Zip"},
		{"127.0.0.1:0", clamd.Pass, "accept"},
	} {
		socket := start(t, func(config *Config) { config.Clamd, config.ClamdPolicy.Unscannable = c.clamd, c.action }).startMilter(t)
		for _, mail := range []struct {
			attachment []byte
			want       string
		}{{benign, "accept"}, {zipOf(map[string][]byte{"a.exe": turnip}), "550 5.7.1 Refused: Malgrain.ToyTurnip"}, {locked, c.locked}} {
			if got := deliver(socket, mail.attachment); !strings.HasPrefix(got, mail.want) {
				t.Errorf("%s on %s: got %q, want %q", c.action, c.clamd, got, mail.want)
			}
		}
	}
}
