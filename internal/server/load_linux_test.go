package server

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

// BenchmarkLoad runs the real program, and sends it 200 KB files for as long as -benchtime says. Any failed request fails it.
func BenchmarkLoad(b *testing.B) {
	const files, scanRounds = 200, 50
	dir, inputs := b.TempDir(), b.TempDir()
	program, model := filepath.Join(dir, "malgrain"), filepath.Join(dir, "model.mg")
	must(exec.Command("go", "build", "-o", program, "../../cmd/malgrain").Output())
	must(exec.Command(program, "train", testenv.Shared(b, "data/windows"), "-o", model).Output())
	var requests [][]byte
	for i := range files {
		content := specimen.Sized(specimen.Families(8)[i%8], uint64(i), 200_000)
		must(0, os.WriteFile(filepath.Join(inputs, fmt.Sprint(i)), content, 0o600))
		requests = append(requests, append([]byte(postHead(len(content))), content...))
	}

	for _, clients := range []int{64, 1} {
		b.Run(fmt.Sprintf("clients=%d", clients), func(b *testing.B) {
			scan, began := exec.Command(program, append([]string{"scan", "--jsonl", "-m", model}, slices.Repeat([]string{inputs}, scanRounds)...)...), time.Now()
			if err := scan.Run(); err != nil && scan.ProcessState.ExitCode() != 1 {
				b.Fatal(err)
			}
			scanRate := files * scanRounds / time.Since(began).Seconds()

			address, server := launch(b, program, model)
			pid := server.Process.Pid
			turns, waits := make(chan []byte), make([][]time.Duration, clients)
			var sending sync.WaitGroup
			var failures atomic.Int64
			for i := range clients {
				conn := must(net.Dial("tcp", address))
				defer conn.Close()
				sending.Go(func() {
					answers := bufio.NewReader(conn)
					for request := range turns {
						sent := time.Now()
						if !roundTrip(conn, answers, request) {
							failures.Add(1)
						}
						waits[i] = append(waits[i], time.Since(sent))
					}
				})
			}
			var early float64
			began = time.Now()
			for i := 0; b.Loop(); i++ {
				if turns <- requests[i%files]; i == 2000 {
					early = peakMiB(pid)
				}
			}
			close(turns)
			sending.Wait()
			if failures.Load() > 0 {
				b.Fatalf("%d requests failed", failures.Load())
			}
			all := slices.Sorted(slices.Values(slices.Concat(waits...)))
			rate := float64(len(all)) / time.Since(began).Seconds()
			b.ReportMetric(rate, "files/s")
			b.ReportMetric(100*rate/scanRate, "%-of-scan")
			b.ReportMetric(1000*all[len(all)*99/100].Seconds(), "p99-ms")
			b.ReportMetric(early, "peak-MiB-by-2000")
			b.ReportMetric(peakMiB(pid), "peak-MiB")
			must(0, errors.Join(server.Process.Signal(os.Interrupt), server.Wait()))
			// On a busy machine, these two say more than the rates.
			b.ReportMetric(cpuMilliseconds(server)/float64(len(all)), "serve-cpu-ms/file")
			b.ReportMetric(cpuMilliseconds(scan)/(files*scanRounds), "scan-cpu-ms/file")
		})
	}
}

// launch starts the service, and reads its address from its log.
func launch(b *testing.B, program, model string) (address string, cmd *exec.Cmd) {
	path := filepath.Join(b.TempDir(), "log")
	log := must(os.Create(path))
	defer log.Close()
	cmd = exec.Command(program, "serve", "-m", model, "--listen", "127.0.0.1:0")
	cmd.Stderr, cmd.Env = log, append(os.Environ(), "MALGRAIN_TOKEN=")
	must(0, cmd.Start())
	b.Cleanup(func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() })
	for end := time.Now().Add(patience); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		for line := range strings.Lines(string(must(os.ReadFile(path)))) {
			var entry struct{ URL string }
			if json.Unmarshal([]byte(line), &entry) == nil && entry.URL != "" {
				return strings.TrimPrefix(entry.URL, "http://"), cmd
			}
		}
	}
	b.Fatalf("the service did not start: %s", must(os.ReadFile(path)))
	return "", nil
}

// roundTrip does without http.Client, which would take its share of the cores from the server.
func roundTrip(conn net.Conn, answers *bufio.Reader, request []byte) bool {
	_ = conn.SetDeadline(time.Now().Add(patience))
	if _, err := conn.Write(request); err != nil {
		return false
	}
	response, err := http.ReadResponse(answers, nil)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return err == nil && response.StatusCode == http.StatusOK && strings.Contains(string(text), `"candidates"`)
}

func cpuMilliseconds(cmd *exec.Cmd) float64 {
	return 1000 * (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
}

func peakMiB(pid int) (peak float64) {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), "VmHWM:")
	must(fmt.Sscan(rest, &peak))
	return peak / 1024
}
