package server

import (
	"archive/zip"
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/server/engine"
)

// manyMembers returns a zip of that many empty files, and last a malicious one.
func manyMembers(count int) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := range count - 1 {
		must(w.CreateHeader(&zip.FileHeader{Name: fmt.Sprint(i)}))
	}
	must(must(w.Create("last")).Write(turnip))
	must(0, w.Close())
	return out.Bytes()
}

// post returns the status, and the number of results in the answer.
func (s running) post(body []byte) (status, results int) {
	response, err := s.client.Post(s.url+"/v1/scan", "", bytes.NewReader(body))
	must(0, err)
	defer response.Body.Close()
	return response.StatusCode, bytes.Count(must(io.ReadAll(response.Body)), []byte(`"path"`))
}

func withThreads(c *Config, threads int) {
	c.Load = func() (engine.Models, error) {
		return modelsOf(malgrain.ScanOptions{Options: malgrain.Options{Threads: threads}}, must(toyModel()))
	}
}

func TestLargeArchivesAllFinishAndSmallFilesPass(t *testing.T) {
	const members, room = 15_000, 128 << 20 // the results of two such archives fit, and those of three do not
	// Packed once more, the upload is small, and so is let in however full the earlier ones have made the room.
	archive := zipOf(map[string][]byte{"a": manyMembers(members)})
	for _, threads := range []int{1, 4} { // short of cores, and short of memory
		s := start(t, func(c *Config) {
			withThreads(c, threads)
			c.Limits.MaxSize, c.Limits.MaxInFlight = room/2, room
		})
		var posts sync.WaitGroup
		for range 4 {
			posts.Go(func() {
				if status, results := s.post(archive); status != http.StatusOK || results != members+2 {
					t.Errorf("%d threads: status %d, with %d results", threads, status, results)
				}
			})
		}
		done := make(chan struct{})
		go func() { posts.Wait(); close(done) }()
		for finished := false; !finished; {
			select {
			case <-done:
				finished = true
			case <-time.After(20 * time.Millisecond):
				if status, _ := s.post(turnip); status != http.StatusOK {
					t.Errorf("%d threads: a small file got %d", threads, status)
				}
			}
		}
		s.awaitMetric(t, "malgrain_in_flight_bytes 0")
	}
}

func TestWaitingUploadsCannotKeepEveryScanFromEnding(t *testing.T) {
	// Each upload takes a sixth of the room, and its results four fifths: a scan ends only if others are refused.
	archive := append(make([]byte, 6<<20), manyMembers(16_700)...)
	s := start(t, func(c *Config) {
		withThreads(c, 4)
		c.Limits.MaxSize, c.Limits.MaxInFlight = 16<<20, 64<<20
	})
	var uploads []net.Conn
	for range 4 {
		uploads = append(uploads, send(t, s.HTTP, postHead(len(archive))+string(archive[:len(archive)-1])))
	}
	s.awaitMetric(t, fmt.Sprint("malgrain_in_flight_bytes ", float64(4*(len(archive)-1))))
	for _, upload := range uploads {
		must(upload.Write(archive[len(archive)-1:]))
	}
	statuses := make([]int, len(uploads))
	var reading sync.WaitGroup
	for i, upload := range uploads {
		reading.Go(func() {
			response, err := http.ReadResponse(bufio.NewReader(upload), nil)
			must(0, err)
			defer response.Body.Close()
			statuses[i] = response.StatusCode
		})
	}
	reading.Wait()
	if slices.Sort(statuses); statuses[0] != http.StatusOK || statuses[3] != http.StatusServiceUnavailable {
		t.Errorf("the statuses are %v", statuses)
	}
	s.awaitMetric(t, "malgrain_in_flight_bytes 0")
}

func TestInspectChargesForWhatEachMemberHolds(t *testing.T) {
	const room = 16 << 20
	s := start(t, func(c *Config) {
		c.Limits.MaxSize = room / 2
		c.Limits.MaxInFlight = room
	})
	if status, answer := s.ask(t, "/v1/inspect", manyMembers(1000)); status != http.StatusOK {
		t.Errorf("many members with few facts: %d %.200s", status, answer)
	}

	var longAddresses []byte
	for i := range 100 {
		longAddresses = fmt.Appendf(longAddresses, "https://example.invalid/%d/%s\n", i, strings.Repeat("a", 2000))
	}
	members := map[string][]byte{}
	for i := range 100 { // their addresses alone would take 20 MB
		members[fmt.Sprint(i)] = longAddresses
	}
	if status, answer := s.ask(t, "/v1/inspect", zipOf(members)); status != http.StatusRequestEntityTooLarge {
		t.Errorf("few members with many facts: %d %.200s", status, answer)
	}
}
