package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/parallel"
)

const (
	manyClients = 16
	patience    = 2 * time.Minute // for each answer
)

// A service is malgrain serve, on loopback.
type service struct {
	url, socket string
	client      *http.Client
}

// serviceTable gives the time of a batch of requests divided by their number. The clients share the server's cores.
func (b *bench) serviceTable() table {
	t := table{name: "Library and service", header: fmt.Sprintf("interface | file | time with one client | files a second with %d", manyClients)}
	server := sync.OnceValue(b.startService)
	scanner := sync.OnceValue(func() *malgrain.Scanner {
		return must(malgrain.NewScanner(must(malgrain.LoadModel(b.model(b.labelled())())), malgrain.ScanOptions{}))
	})
	for _, way := range []struct {
		name  string
		start func() scanFunc
	}{
		{"`Scanner.Scan`", func() scanFunc {
			s := scanner()
			return func(sample []byte) error { return scanError(s.Scan(b.ctx, "sample", sample)) }
		}},
		{"HTTP", func() scanFunc { return server().post }},
		{"clamd", func() scanFunc { return server().instream }},
	} {
		for _, size := range []int{8 * kB, 200 * kB} {
			t.rows = append(t.rows, row{way.name + " | " + sizeName(size), func() []string {
				scan := way.start()
				samples := readAll(filesIn(b.specimens(100, size).path()))
				one, many := b.best(b.requests(scan, samples, 1), b.requests(scan, samples, manyClients))
				return []string{duration(one.Seconds), commas(int(1 / many.Seconds))}
			}})
		}
	}
	return t
}

type scanFunc func(sample []byte) error

func (b *bench) requests(scan scanFunc, samples [][]byte, clients int) side {
	return func() timing {
		count, problems := b.sized(5, 1)*len(samples), make([]error, clients)
		return b.clock(count, func() {
			check(parallel.For(b.ctx, clients, count, func(client, i int) {
				if problems[client] == nil {
					problems[client] = scan(samples[i%len(samples)])
				}
			}))
			check(errors.Join(problems...))
		})
	}
}

func scanError(r malgrain.Result) error {
	if r.Verdict == malgrain.Error || r.Verdict == "" {
		return fmt.Errorf("not scanned: %s", r.Reason)
	}
	return nil
}

func (b *bench) startService() *service {
	socket := filepath.Join(b.dir, "clamd.sock")
	cmd := exec.CommandContext(b.ctx, b.binary(""), "serve", "-m", b.model(b.labelled())(), "--listen", "127.0.0.1:0", "--clamd", socket)
	log := must(cmd.StderrPipe())
	check(cmd.Start())
	b.cleanUp = append(b.cleanUp, func() { _, _ = cmd.Process.Kill(), cmd.Wait() })

	// The log gives the address once both listeners are open.
	var entry struct{ URL string }
	entries := json.NewDecoder(log)
	for entry.URL == "" {
		check(entries.Decode(&entry))
	}
	go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the server
	transport := &http.Transport{MaxIdleConnsPerHost: manyClients}
	return &service{url: entry.URL, socket: socket, client: &http.Client{Timeout: patience, Transport: transport}}
}

func (s *service) post(sample []byte) error {
	response, err := s.client.Post(s.url+"/v1/scan", "application/octet-stream", bytes.NewReader(sample))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return cmp.Or(err, fmt.Errorf("%s: %s", response.Status, body))
	}
	var result malgrain.Result
	return cmp.Or(json.Unmarshal(body, &result), scanError(result))
}

// instream connects afresh for each sample, as clamdscan does.
func (s *service) instream(sample []byte) error {
	conn, err := net.Dial("unix", s.socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	request := net.Buffers{binary.BigEndian.AppendUint32([]byte("zINSTREAM\x00"), uint32(len(sample))), sample, make([]byte, 4)}
	if _, err := request.WriteTo(conn); err != nil {
		return err
	}
	reply, err := io.ReadAll(conn)
	if text := string(reply); !strings.HasSuffix(text, " OK\x00") && !strings.HasSuffix(text, " FOUND\x00") {
		return cmp.Or(err, fmt.Errorf("clamd replied %q", text))
	}
	return nil
}
