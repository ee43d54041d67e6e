//go:build unix

package fleet_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/fleet"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/internal/testkit/testproc"
)

// awkwardFolder has one of each kind of sample under shared/in, and returns the folder above shared.
func awkwardFolder(t *testing.T) string {
	dir := t.TempDir()
	in := filepath.Join(dir, "shared", "in")
	smallFiles(t, in, 300, 3000)
	write(t, in, "empty", nil)
	write(t, in, "a b\n!é.bin", specimen.New(specimen.Benign, 1))
	_ = os.WriteFile(filepath.Join(in, "latin-\xe9.bin"), specimen.New(specimen.Benign, 2), 0o644) // macOS takes UTF-8 only
	write(t, in, "crowded.zip", crowdedZip(t))
	write(t, in, "cut.zip", crowdedZip(t)[:5000])
	for _, size := range []int{1<<20 - 2400, 1 << 20, 9 << 20} {
		write(t, in, fmt.Sprint("large-", size), specimen.Sized(specimen.Benign, 3, size))
	}
	check(t, os.Truncate(write(t, in, "too-large", nil), 2<<30+1))
	check(t, os.Symlink(write(t, dir, "private/outside.bin", specimen.New(specimen.Benign, 4)), filepath.Join(in, "escaping")))
	check(t, os.Symlink("00001.bin", filepath.Join(in, "link")))
	check(t, os.Symlink("nowhere", filepath.Join(in, "dangling")))
	check(t, syscall.Mkfifo(filepath.Join(in, "fifo"), 0o644))
	return dir
}

func TestOutputEqualsALocalRun(t *testing.T) {
	onBothServers(t, func(t *testing.T, s *natsServer) {
		dir := awkwardFolder(t)
		allow := write(t, dir, "allow.txt", fmt.Appendf(nil, "%x\n", sha256.Sum256(specimen.New(specimen.Benign, 1))))
		scan := scanArgs("--allow", allow, "../shared/in", "missing", dataset)
		here := filepath.Join(dir, "private")

		rootless := s.worker()
		local := s.expectLikeLocal(t, here, scan)
		for _, part := range []string{`"malicious"`, `"benign"`, `"unknown"`, `"error"`, `"allowed":true`, "crowded.zip!/5999"} {
			if !strings.Contains(local.output, part) {
				t.Errorf("no result has %s", part)
			}
		}
		s.worker("--root", filepath.Join(dir, "shared"))
		expectSame(t, finish(start(t, here, append(scan, "--nats", s.url)...)), local)
		rootless.Kill()
		expectSame(t, finish(start(t, here, append(scan, "--nats", s.url)...)), local)

		s.expectLikeLocal(t, dir, []string{"features", "--features", "sfta", "--layout", "rgb224", "shared"})
		for _, name := range []string{"table.parquet", "table.npy"} {
			var tables [2][]byte
			for i, flags := range [][]string{nil, {"--nats", s.url}} {
				code := start(t, dir, append([]string{"features", dataset, "-o", name}, flags...)...).Wait()
				if tables[i], _ = os.ReadFile(filepath.Join(dir, name)); code != 0 || os.Remove(filepath.Join(dir, name)) != nil {
					t.Fatalf("%s: exit %d", name, code)
				}
			}
			if !bytes.Equal(tables[0], tables[1]) {
				t.Errorf("the fleet's %s differs", name)
			}
		}
		s.expectClean()
	})
}

func TestEveryModelAndOptionReachesWorkers(t *testing.T) {
	t.Parallel()
	dir, denied := t.TempDir(), specimen.New(specimen.Benign, 1)
	write(t, dir, "in/note.txt", bytes.Repeat([]byte("No program at all. "), 500))
	write(t, dir, "in/program.dll", testenv.NSISFile(t, "Plugins/x86-unicode/System.dll"))
	write(t, dir, "in/overlaid", append(specimen.New(specimen.Benign, 2), make([]byte, 1<<20)...))
	ember := testenv.Shared(t, "ember/EMBER2024_PE.model")
	s := startServer(t, "", "-js")
	s.worker()

	s.expectLikeLocal(t, dir, []string{"scan", "-m", ember, "--csv", "in"})
	both := s.expectLikeLocal(t, dir, scanArgs("-m", ember, "in", dataset))
	for _, part := range []string{`"abstains":true`, `},{"model"`, `"malware_probability"`, `"type"`, `"family"`} {
		if !strings.Contains(both.output, part) {
			t.Errorf("no result has %s", part)
		}
	}
	model, err := malgrain.LoadModel(modelPath)
	check(t, err)
	scanner, err := malgrain.NewScanner(model, malgrain.ScanOptions{Deny: [][sha256.Size]byte{sha256.Sum256(denied)}})
	check(t, err)
	for result, err := range s.client().ScanAll(t.Context(), scanner, slices.Values([]malgrain.Item{{Path: "denied", Data: denied}}), fleet.Auto) {
		if err != nil || !result.Denied {
			t.Errorf("a file on the deny list: %+v, %v", result, err)
		}
	}
	features := []string{"features", "--features", "sfta+ember", "in"}
	if s.expectLikeLocal(t, dir, features) == s.expectLikeLocal(t, dir, append(features, "--whole-files")) {
		t.Error("--whole-files changed nothing")
	}
}

func TestStandardInputAndASmallMessageLimit(t *testing.T) {
	t.Parallel()
	s := startServer(t, "", "-js", "-c", write(t, t.TempDir(), "conf", []byte("max_payload: 32768")))
	s.worker("--root", dataset)
	for _, content := range [][]byte{nil, specimen.Sized(specimen.Benign, 1, 5000), crowdedZip(t), specimen.Sized(specimen.Benign, 1, 9<<20)} {
		scan := func(flags ...string) outcome {
			cmd := testproc.Role("malgrain", scanArgs(append(flags, "-", dataset)...)...)
			cmd.Stdin = bytes.NewReader(content)
			return finish(testproc.Start(t, cmd))
		}
		expectSame(t, scan("--nats", s.url), scan())
	}
}

func TestPasswordsReachWorkers(t *testing.T) {
	t.Parallel()
	archive := filepath.Join(t.TempDir(), "locked.zip")
	check(t, exec.Command(testenv.Program(t, "zip"), "-qj", "-P", "s3cret", archive, filepath.Join(dataset, "benign", "000.bin")).Run())
	s := startServer(t, "", "-js")
	s.worker()
	// The second run has the same model, and must not inherit the first one's password.
	with, without := s.expectLikeLocal(t, "", scanArgs(archive, "--password", "s3cret")), s.expectLikeLocal(t, "", scanArgs(archive))
	if strings.Contains(with.output, `"error"`) || without.code != 2 {
		t.Errorf("with the password: %+v\nwithout: %+v", with, without)
	}
}

func TestWorkersReadOnlyUnderTheirRoot(t *testing.T) {
	t.Parallel()
	dir, benign := t.TempDir(), specimen.New(specimen.Benign, 4)
	write(t, dir, "root/inside", benign)
	write(t, dir, "root-twin/outside", benign)
	check(t, os.Symlink("../root-twin/outside", filepath.Join(dir, "root", "escaping")))
	check(t, os.Symlink(filepath.Join(dir, "root"), filepath.Join(dir, "alias")))
	s := startServer(t, "", "-js")
	expectErrors := func(want map[string]string) {
		t.Helper()
		for path, reason := range want {
			got := finish(start(t, dir, scanArgs("--nats", s.url, "--send", "paths", path)...))
			if failed := got.code == 2 && strings.Contains(got.output, `"sha256":""`); failed != (reason != "") || !strings.Contains(got.output, reason) {
				t.Errorf("%s: %+v, want the reason %q", path, got, reason)
			}
		}
	}
	rootless := s.worker()
	expectErrors(map[string]string{"root/inside": "has no --root"})
	check(t, rootless.Signal(syscall.SIGTERM))
	if code := rootless.Wait(); code != 0 {
		t.Errorf("a stopped worker exits %d", code)
	}
	s.worker("--root", filepath.Join(dir, "alias"))
	const outside = "outside the worker's --root"
	expectErrors(map[string]string{"root/inside": "", "alias/inside": "", "root-twin/outside": outside, "root/escaping": outside, "root/../root-twin/outside": outside})
}

func TestWaitsForAWorkerAndCleansUpWhenInterrupted(t *testing.T) {
	t.Parallel()
	s := startServer(t, "", "-js")
	patient, impatient := start(t, "", scanArgs("--nats", s.url, dataset)...), start(t, "", scanArgs("--nats", s.url, dataset)...)
	patient.AwaitMessage("no worker is connected")
	impatient.AwaitMessage("no worker is connected")
	check(t, impatient.Signal(os.Interrupt))
	if got := finish(impatient); got != (outcome{2, "", "malgrain: interrupted"}) {
		t.Errorf("interrupted: %+v", got)
	}
	s.worker()
	expectSame(t, finish(patient), finish(start(t, "", scanArgs(dataset)...)))
	s.expectClean()
}

func TestTheServerStoresNothingReadable(t *testing.T) {
	t.Parallel()
	s, dir := startServer(t, "", "-js"), t.TempDir()
	onDisk := jetstream.StreamConfig{Name: fleet.StreamName, Subjects: []string{"malgrain.jobs.>"}, Retention: jetstream.WorkQueuePolicy}
	_, err := s.jetStream().CreateStream(t.Context(), onDisk)
	check(t, err)
	consumer := s.consumer()
	check(t, s.client().AnswerPings())
	write(t, dir, "SECRET-name", bytes.Repeat([]byte("SECRET-small"), 100))
	write(t, dir, "large", bytes.Repeat([]byte("SECRET-large"), 200_000))
	submitter := start(t, "", scanArgs("--nats", s.url, "--password", "SECRET-password", dir)...)
	testproc.Await(t, "two jobs", func() bool {
		info, err := consumer.Info(t.Context())
		return err == nil && info.NumPending == 2
	})
	submitter.Kill()
	check(t, s.Signal(os.Interrupt)) // so that it writes out all that it holds
	s.Wait()
	stored := 0
	check(t, filepath.WalkDir(s.dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		if stored += len(content); bytes.Contains(content, []byte("SECRET")) {
			t.Errorf("%s is readable", path)
		}
		return err
	}))
	if stored < 2_400_000 {
		t.Errorf("the server's folder holds only %d bytes", stored)
	}
}

func TestAJobPastItsLastDeliveryIsQueuedAgain(t *testing.T) {
	onBothServers(t, func(t *testing.T, s *natsServer) {
		consumer, sample := s.consumer(), filepath.Join(dataset, "benign", "000.bin")
		check(t, s.client().AnswerPings())
		submitter := start(t, "", scanArgs("--nats", s.url, sample)...)
		for range fleet.MaxDeliveries {
			job, err := consumer.Next(jetstream.FetchMaxWait(testproc.Patience))
			check(t, err)
			check(t, job.Nak())
		}
		s.worker()
		expectSame(t, finish(submitter), finish(start(t, "", scanArgs(sample)...)))
		s.expectClean()
	})
}

func TestALongJobIsDeliveredOnce(t *testing.T) {
	onBothServers(t, func(t *testing.T, s *natsServer) {
		s.setAckWait(shortAckWait)
		go s.client().WorkWith(t.Context(), nil, 2, func(item malgrain.Item) malgrain.Result {
			time.Sleep(2 * shortAckWait)
			return malgrain.Result{Path: item.Path, Verdict: malgrain.Unknown}
		})
		code := start(t, "", scanArgs("--nats", s.url, filepath.Join(dataset, "benign", "000.bin"))...).Wait()
		if deliveries := s.consumer().CachedInfo().Delivered.Consumer; code != 0 || deliveries != 1 {
			t.Errorf("exit %d, after %d deliveries", code, deliveries)
		}
	})
}

// A purge of any subject can make a 2.9 server's consumer pass over jobs that stay in the stream.
func TestAPurgeOfOtherJobsStrandsNone(t *testing.T) {
	onBothServers(t, func(t *testing.T, s *natsServer) {
		consumer, sample := s.consumer(), filepath.Join(dataset, "benign", "000.bin")
		check(t, s.client().AnswerPings())
		submitter := start(t, "", scanArgs("--nats", s.url, sample)...)
		testproc.Await(t, "a job", func() bool {
			info, err := consumer.Info(t.Context())
			return err == nil && info.NumPending == 1
		})
		stream, err := s.jetStream().Stream(t.Context(), fleet.StreamName)
		check(t, err)
		check(t, stream.Purge(t.Context(), jetstream.WithPurgeSubject("malgrain.jobs.other.*")))
		info, err := consumer.Info(t.Context())
		check(t, err)
		t.Logf("after the purge, the consumer knows of %d jobs", info.NumPending)
		s.worker()
		expectSame(t, finish(submitter), finish(start(t, "", scanArgs(sample)...)))
		s.expectClean()
	})
}

func TestAFullQueueDropsNoJob(t *testing.T) {
	onBothServers(t, func(t *testing.T, s *natsServer) {
		s.client()
		js := s.jetStream()
		stream, err := js.Stream(t.Context(), fleet.StreamName)
		check(t, err)
		config := stream.CachedInfo().Config
		config.MaxMsgs = 1
		_, err = js.UpdateStream(t.Context(), config)
		check(t, err)
		s.worker()
		s.expectLikeLocal(t, "", scanArgs(dataset))
		info, err := s.consumer().Info(t.Context())
		check(t, err)
		if info.Delivered.Consumer < info.Delivered.Stream || info.Delivered.Stream < 5 {
			t.Errorf("of %d jobs, %d were delivered", info.Delivered.Stream, info.Delivered.Consumer)
		}
	})
}

func TestAShortRunPassesAnEndlessOne(t *testing.T) {
	t.Parallel()
	s := startServer(t, "", "-js")
	s.worker("--threads", "1")
	extractor, err := malgrain.NewExtractor(malgrain.ExtractOptions{Features: "sfta"})
	check(t, err)
	const plenty = 10_000_000
	drawn, sample := 0, malgrain.Sample{Item: malgrain.Item{Path: "endless", Data: specimen.New(specimen.Benign, 1)}}
	samples := func(yield func(malgrain.Sample) bool) {
		for drawn < plenty && yield(sample) {
			drawn++
		}
	}
	var short *testproc.Process
	used := 0
	for _, err := range s.client().ExtractAll(t.Context(), extractor, samples, fleet.Auto) {
		check(t, err)
		if used++; short == nil {
			short = start(t, "", scanArgs("--nats", s.url, dataset)...)
		} else if short.Ended() {
			break
		}
	}
	expectSame(t, finish(short), finish(start(t, "", scanArgs(dataset)...)))
	if drawn == plenty || drawn-used > 70_000 {
		t.Errorf("the endless run drew %d samples and used %d", drawn, used)
	}
}

func TestAWorkerRefusesOtherFeatureVersions(t *testing.T) {
	t.Parallel()
	s := startServer(t, "", "-js")
	worker := s.worker()
	err := s.client().ExtractAsRelease(t.Context(), map[string]int{"sfta": 99})
	if err == nil || !strings.Contains(err.Error(), "refuses the run: the run has the feature versions map[sfta:99]") {
		t.Errorf("got %v", err)
	}
	worker.AwaitMessage("refusing run")
	s.expectLikeLocal(t, "", scanArgs(dataset))
}

func TestAnUnusableServerIsNamed(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	expectRefusal := func(cause string) {
		t.Helper()
		for _, args := range [][]string{{"worker"}, scanArgs(dataset), {"features", dataset}} {
			if got := finish(start(t, "", slices.Concat(args, []string{"--nats", s.url})...)); got.code != 2 || got.output != "" || !strings.Contains(got.summary, cause) {
				t.Errorf("%s: %+v, want %q", args[0], got, cause)
			}
		}
	}
	expectRefusal("nats-server -js")
	s.Kill()
	expectRefusal("connect to NATS at " + s.url)
}
