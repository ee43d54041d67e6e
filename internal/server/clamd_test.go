//go:build unix

package server

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/server/clamd"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

// socketPath is short, as t.TempDir's may not be.
func socketPath(t *testing.T) string {
	dir := must(os.MkdirTemp("", "mg"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

func (s running) clamdscan(t *testing.T, args ...string) (output string, exitCode int) {
	t.Helper()
	settings := "LocalSocket " + s.Clamd.Addr().String()
	if host, port, err := net.SplitHostPort(s.Clamd.Addr().String()); err == nil {
		settings = "TCPAddr " + host + "\nTCPSocket " + port
	}
	config := filepath.Join(t.TempDir(), "clamd.conf")
	must(0, os.WriteFile(config, []byte(settings+"\n"), 0o600))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, testenv.Program(t, "clamdscan"), append([]string{"--no-summary", "--config-file", config}, args...)...)
	text, _ := cmd.CombinedOutput()
	return string(text), cmd.ProcessState.ExitCode()
}

func TestClamdscanAgreesWithScanner(t *testing.T) {
	dir, results := inbox(t)
	local := start(t, func(c *Config) { c.Clamd = socketPath(t) })
	flagging := start(t, func(c *Config) { c.ClamdPolicy.FlagUnknown = true })
	for s, modes := range map[*running][]string{
		&local:    {"", "--stream", "--fdpass", "--multiscan", "--allmatch", "--multiscan --stream", "--multiscan --fdpass"},
		&flagging: {"--stream", "--multiscan --stream"},
	} {
		for _, mode := range modes {
			folder, _ := s.clamdscan(t, append(strings.Fields(mode), dir)...)
			for path, result := range results {
				want := map[malgrain.Verdict]int{malgrain.Malicious: 1, malgrain.Error: 2}[result.Verdict]
				if result.Verdict == malgrain.Unknown && s.config.ClamdPolicy.FlagUnknown {
					want = 1
				}
				text, code := s.clamdscan(t, append(strings.Fields(mode), path)...)
				if code != want || !strings.HasSuffix(text, []string{": OK\n", " FOUND\n", " ERROR\n"}[want]) || want != 0 && !strings.Contains(folder, text) {
					t.Errorf("%s on %s, which is %s: exit %d with %q; on its folder: %q", mode, path, result.Verdict, code, text, folder)
				}
			}
		}
	}
	for args, want := range map[string]string{
		"--ping 1": "PONG", "--version": "ClamAV 1.0.0-malgrain/", "--reload": "",
		"--allmatch " + dir + "/both.zip": "ToyRadish FOUND", "-z " + dir + "/both.zip": "ToyTurnip FOUND",
	} {
		if text, code := local.clamdscan(t, strings.Fields(args)...); code > 1 || !strings.Contains(text, want) {
			t.Errorf("%s: exit %d with %q", args, code, text)
		}
	}
	local.awaitMetric(t, `malgrain_reloads_total{outcome="ok"} 1`)
}

func TestClamdReplies(t *testing.T) {
	local, tcp := start(t, func(c *Config) { c.Clamd = socketPath(t) }), start(t, nil)
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "a\nb: OK"), turnip, 0o600))
	for command, want := range map[string]string{
		"PING\r\n": "PONG\n", "zPING\x00": "PONG\x00", "INSTREAM\n": "UNKNOWN COMMAND\n", "nEND\n": "UNKNOWN COMMAND\n",
		"zIDSESSION\x00zINSTREAM\x00\x00\x00\x00\x00nPING\nzEND\x00": "1: stream: OK\x002: PONG\n",
		"nIDSESSION\nnRELOAD\n": "1: Command invalid inside IDSESSION. ERROR\n",
		"nSCAN -\n":             "-: a full path is required ERROR\n",
		"nFILDES\nx":            "No file descriptor received. ERROR\n",
		"nSCAN " + dir + "\n":   dir + `/a\x0ab: OK: Malgrain.ToyTurnip FOUND` + "\n",
		"nVERSIONCOMMANDS\n":    "ClamAV ",
		"STATS\n":               "POOLS: 1\n\nSTATE: VALID PRIMARY\nTHREADS: live ",
	} {
		expect(t, hangUp(send(t, local.Clamd, command)), want)
	}
	for _, name := range []string{"SCAN", "CONTSCAN", "MULTISCAN", "ALLMATCHSCAN"} {
		expect(t, hangUp(send(t, tcp.Clamd, "n"+name+" "+dir+"\n")), name+": only the Unix socket")
	}
	expect(t, hangUp(send(t, tcp.Clamd, "nIDSESSION\nnFILDES\nx")), "1: FILDES: only the Unix socket")
}

func TestStatsKeepsASessionOpen(t *testing.T) {
	s := start(t, nil)
	got := string(must(io.ReadAll(send(t, s.Clamd, "zIDSESSION\x00zSTATS\x00zPING\x00zEND\x00"))))
	form := `^1: POOLS: 1\n\nSTATE: VALID PRIMARY\nTHREADS: live \d+  idle \d+ max \d+ idle-timeout \d+\nQUEUE: 0 items\n\n` +
		`MEMSTATS: heap #M mmap #M used #M free #M releasable #M pools 1 pools_used #M pools_total #M\nEND\x002: PONG\x00$`
	if !regexp.MustCompile(strings.ReplaceAll(form, "#", `\d{1,5}\.\d{3}`)).MatchString(got) {
		t.Errorf("got %q", got)
	}
}

// lockedZip has a member whose password the service does not know, and others that need none.
func lockedZip(t *testing.T, others ...[]byte) []byte {
	dir := t.TempDir()
	for i, content := range append([][]byte{benign}, others...) {
		name, args := fmt.Sprint(i), []string{"-q", "all.zip"}
		if must(0, os.WriteFile(filepath.Join(dir, name), content, 0o600)); i == 0 {
			args = append([]string{"-P", "s3cret"}, args...)
		}
		cmd := exec.Command(testenv.Program(t, "zip"), append(args, name)...)
		cmd.Dir = dir
		must(0, cmd.Run())
	}
	return must(os.ReadFile(filepath.Join(dir, "all.zip")))
}

func TestUnscannableArchivesGetTheChosenAnswer(t *testing.T) {
	nested := benign
	for range 9 {
		nested = zipOf(map[string][]byte{"a": nested})
	}
	dir := t.TempDir()
	for action, want := range map[clamd.Action]int{"": 2, clamd.Flag: 1, clamd.Pass: 0} {
		s := start(t, func(c *Config) { c.Clamd, c.ClamdPolicy.Unscannable = socketPath(t), action })
		scan := func(content []byte) (string, int) {
			must(0, os.WriteFile(filepath.Join(dir, "file"), content, 0o600))
			return s.clamdscan(t, "--stream", filepath.Join(dir, "file"))
		}
		for name, content := range map[string][]byte{
			"Heuristics.Encrypted.Zip": lockedZip(t, benign), "Heuristics.Limits.Exceeded": nested, "Heuristics.Broken.Archive": zipOf(map[string][]byte{"a": benign})[:300],
		} {
			if text, code := scan(content); code != want || strings.Contains(text, name) != (action == clamd.Flag) {
				t.Errorf("%q on %s: exit %d with %q", action, name, code, text)
			}
		}
		if text, _ := scan(lockedZip(t, turnip)); !strings.HasSuffix(text, ": Malgrain.ToyTurnip FOUND\n") {
			t.Errorf("%q hides malware beside an encrypted file: %q", action, text)
		}
		if got := string(must(io.ReadAll(send(t, s.Clamd, "nSCAN "+dir+"/missing\n")))); !strings.HasSuffix(got, " ERROR\n") {
			t.Errorf("%q on a missing file: %q", action, got)
		}
	}
}

func TestOnlyAStaleSocketIsReplaced(t *testing.T) {
	c := testConfig()
	c.Clamd = socketPath(t)
	refused := func(want string) {
		t.Helper()
		if _, err := Listen(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %q", err, want)
		}
	}
	must(0, os.WriteFile(c.Clamd, nil, 0o600))
	refused("not a socket")
	must(0, os.Remove(c.Clamd))
	other := must(net.ListenUnix("unix", &net.UnixAddr{Name: c.Clamd}))
	refused("another program")
	other.SetUnlinkOnClose(false)
	other.Close()
	s := start(t, func(config *Config) { *config = c })
	if mode := must(os.Stat(c.Clamd)).Mode().Perm(); mode != 0o600 {
		t.Errorf("the mode is %v", mode)
	}
	s.stop()
	if _, err := os.Stat(c.Clamd); err == nil {
		t.Error("the socket was left behind")
	}
}
