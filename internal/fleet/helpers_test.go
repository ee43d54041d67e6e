package fleet_test

import (
	"archive/zip"
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/cli"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/fleet"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/internal/testkit/testproc"
)

// The fixture that all tests read: a model, and the data set it was trained on.
var modelPath, dataset string

func TestMain(m *testing.M) {
	testproc.Play(map[string]func() int{"malgrain": cli.Main, "nats-server": playServer})
	dir, err := os.MkdirTemp("", "fleet")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	modelPath, dataset = filepath.Join(dir, "model.mg"), filepath.Join(dir, "dataset")
	if err := trainFixture(); err != nil {
		panic(err)
	}
	_ = flag.Set("test.parallel", "12") // most of the time is waiting; a flag on the command line still wins
	m.Run()
}

func trainFixture() error {
	if err := specimen.WriteDataset(dataset, append(specimen.Families(2), specimen.Benign), 30, 1); err != nil {
		return err
	}
	model, err := malgrain.Train(context.Background(), dataset, malgrain.TrainOptions{Recipe: "sfta-gda", LearnOptions: malgrain.LearnOptions{MaxFPR: 0.1}})
	if err != nil {
		return err
	}
	return model.Save(modelPath)
}

// playServer takes the real nats-server's flags.
func playServer() int {
	options, err := server.ConfigureOptions(flag.NewFlagSet("nats-server", flag.ExitOnError), os.Args[1:], nil, nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	s, err := server.NewServer(options)
	if err != nil {
		log.Fatal(err)
	}
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
	return 0
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A natsServer is a server process on loopback.
type natsServer struct {
	*testproc.Process
	t          testing.TB
	program    string // empty for the embedded server
	host, port string
	url, dir   string
	flags      []string
}

func startServer(t testing.TB, program string, flags ...string) *natsServer {
	s := &natsServer{t: t, program: program, host: "127.0.0.1", port: "-1", dir: t.TempDir(), flags: flags}
	s.start()
	return s
}

func (s *natsServer) start() {
	s.launch()
	s.awaitReady()
}

func (s *natsServer) launch() {
	args := append([]string{"-a", s.host, "-p", s.port, "-sd", s.dir}, s.flags...)
	cmd := testproc.Role("nats-server", args...)
	if s.program != "" {
		cmd = exec.Command(s.program, args...)
	}
	s.Process = testproc.Start(s.t, cmd)
}

func (s *natsServer) awaitReady() {
	s.AwaitMessage("Server is ready")
	s.port = regexp.MustCompile(`client connections on [\d.]+:(\d+)`).FindStringSubmatch(s.Stderr.String())[1]
	s.url = "nats://" + s.host + ":" + s.port
}

// onBothServers runs a test against the embedded server and the installed one.
func onBothServers(t *testing.T, test func(*testing.T, *natsServer)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(t, startServer(t, "", "-js"))
	})
	t.Run("installed", func(t *testing.T) {
		t.Parallel()
		test(t, startServer(t, testenv.Program(t, "nats-server"), "-js"))
	})
}

func (s *natsServer) jetStream() jetstream.JetStream {
	conn, err := nats.Connect(s.url)
	check(s.t, err)
	s.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	check(s.t, err)
	return js
}

func (s *natsServer) client() *fleet.Client {
	client, err := fleet.Connect(s.t.Context(), fleet.Config{URL: s.url, Note: func(string) {}})
	check(s.t, err)
	s.t.Cleanup(client.Close)
	return client
}

// consumer returns the workers' consumer, as malgrain makes it.
func (s *natsServer) consumer() jetstream.Consumer {
	s.client().Close()
	consumer, err := s.jetStream().Consumer(s.t.Context(), fleet.StreamName, fleet.ConsumerName)
	check(s.t, err)
	return consumer
}

const shortAckWait = 1500 * time.Millisecond

// setAckWait changes the wait for a silent worker, as an operator could. Call it before starting workers.
func (s *natsServer) setAckWait(wait time.Duration) {
	config := s.consumer().CachedInfo().Config
	config.AckWait = wait
	js := s.jetStream()
	check(s.t, js.DeleteConsumer(s.t.Context(), fleet.StreamName, fleet.ConsumerName))
	_, err := js.CreateConsumer(s.t.Context(), fleet.StreamName, config)
	check(s.t, err)
}

// probeStream is one that a test makes, to see that a cluster has formed.
const probeStream = "probe"

// leftovers lists what the server holds besides an empty queue.
func (s *natsServer) leftovers() (found []string) {
	streams := s.jetStream().ListStreams(s.t.Context())
	for info := range streams.Info() {
		if info.Config.Name != fleet.StreamName && info.Config.Name != probeStream || info.State.Msgs > 0 {
			found = append(found, fmt.Sprintf("%s with %d messages", info.Config.Name, info.State.Msgs))
		}
	}
	check(s.t, streams.Err())
	return found
}

func (s *natsServer) expectClean() {
	s.t.Helper()
	if found := s.leftovers(); found != nil {
		s.t.Errorf("left on the server: %v", found)
	}
}

func (s *natsServer) worker(flags ...string) *testproc.Process {
	if !slices.Contains(flags, "--threads") {
		flags = append(flags, "--threads", "2")
	}
	worker := start(s.t, "", append([]string{"worker", "--nats", s.url}, flags...)...)
	worker.AwaitMessage("ready for jobs")
	return worker
}

// start runs malgrain in the folder dir.
func start(t testing.TB, dir string, args ...string) *testproc.Process {
	cmd := testproc.Role("malgrain", args...)
	cmd.Dir = dir
	return testproc.Start(t, cmd)
}

func scanArgs(more ...string) []string {
	return append([]string{"scan", "-m", modelPath, "--jsonl"}, more...)
}

// An outcome is all that a user may rely on being the same with and without a fleet.
type outcome struct {
	code            int
	output, summary string
}

func finish(p *testproc.Process) outcome {
	code := p.Wait()
	messages := strings.Split(strings.TrimSpace(p.Stderr.String()), "\n")
	return outcome{code, p.Stdout.String(), messages[len(messages)-1]}
}

func expectSame(t *testing.T, got, want outcome) {
	t.Helper()
	if want.output == "" {
		t.Fatalf("the local run wrote nothing: %+v", want)
	}
	gotLines, wantLines := strings.Split(got.output, "\n"), strings.Split(want.output, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("line %d is\n%.600s\nnot\n%.600s", i+1, gotLines[i], wantLines[i])
		}
	}
	if got != want {
		t.Fatalf("%d lines, exit %d, %q; want %d lines, exit %d, %q", len(gotLines), got.code, got.summary, len(wantLines), want.code, want.summary)
	}
}

// expectLikeLocal runs a command without and with the fleet, and returns the outcome.
func (s *natsServer) expectLikeLocal(t *testing.T, dir string, args []string) outcome {
	t.Helper()
	local, remote := start(t, dir, args...), start(t, dir, slices.Concat(args, []string{"--nats", s.url})...)
	expectSame(t, finish(remote), finish(local))
	return finish(local)
}

func write(t testing.TB, dir, name string, content []byte) string {
	path := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, content, 0o644))
	return path
}

// smallFiles writes files that all differ, and returns their paths in order.
func smallFiles(t testing.TB, dir string, count, size int) (paths []string) {
	classes := append(specimen.Families(2), specimen.Benign)
	for i := range count {
		paths = append(paths, write(t, dir, fmt.Sprintf("%05d.bin", i), specimen.Sized(classes[i%len(classes)], uint64(i), size)))
	}
	return paths
}

// crowdedZip is small, and has results of some megabytes.
func crowdedZip(t testing.TB) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for i := range 6000 {
		_, err := w.CreateHeader(&zip.FileHeader{Name: fmt.Sprint(i)})
		check(t, err)
	}
	check(t, w.Close())
	return archive.Bytes()
}
