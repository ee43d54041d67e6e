package fleet

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain"
)

func TestAProbabilityOfZeroIsNotLostOnTheWay(t *testing.T) {
	member := malgrain.Result{MalwareProbability: new(0.0), Opinions: []malgrain.Opinion{{Abstains: true}, {Score: new(0.0)}, {Score: new(0.5)}}}
	sent := malgrain.Result{Members: []malgrain.Result{{Denied: true}, member}, Opinions: member.Opinions, Type: "pe"}
	got, err := decode[answer](encode(answerOf(sent)))
	if err != nil || !reflect.DeepEqual(got.result(), sent) {
		t.Errorf("got %+v, %v", got.result(), err)
	}
}

func TestSecretsNeverShow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := "SECRET" + rapid.StringMatching(`[a1:/?#,@% ]{0,4}`).Draw(t, "middle") + "SECRET"
		urls := rapid.SampledFrom([]string{"", "nats://", "tls://user:"}).Draw(t, "start") + secret + "@host:4222"
		shown, err := withoutSecrets(urls)
		if err != nil {
			shown = err.Error()
		}
		// A comma between two @ makes two well-formed URLs, which nothing can tell from a secret.
		twoURLs := strings.Contains(secret, "@") && strings.Contains(secret, ",")
		if strings.Contains(shown, "SECRET") && !twoURLs {
			t.Fatalf("%q shows as %q", urls, shown)
		}
	})
	if shown, err := withoutSecrets("u:p@a:1, tls://token@b"); shown != "nats://a:1,tls://b" {
		t.Errorf("got %q, %v", shown, err)
	}
}

// A submitter resolves paths before it sends them, but a worker must not count on that.
func TestRootOpensOnlyTheSameFileInside(t *testing.T) {
	dir := t.TempDir()
	inside, outside := filepath.Join(dir, "root", "file"), filepath.Join(dir, "file")
	stamps := map[string]stamp{}
	for _, path := range []string{inside, outside} {
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, []byte("content"), 0o644)
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		stamps[path] = stampOf(info)
	}
	if os.Symlink("../file", filepath.Join(dir, "root", "link")) != nil || os.Symlink(dir, filepath.Join(dir, "root", "up")) != nil {
		t.Skip("needs symbolic links")
	}
	root, err := OpenRoot(filepath.Join(dir, "root"))
	if err != nil {
		t.Fatal(err)
	}
	files := opener{root: root}
	defer files.close()
	for _, c := range []struct {
		path  string
		stamp stamp
		opens bool
	}{
		{inside, stamps[inside], true},
		{inside, stamp{stamps[inside].Size + 1, stamps[inside].Modified}, false},
		{inside, stamp{stamps[inside].Size, stamps[inside].Modified + 1}, false},
		{"file", stamps[inside], false},
		{outside, stamps[outside], false},
		{dir + "/root/../file", stamps[outside], false},
		{dir + "/root/link", stamps[outside], false},
		{dir + "/root/up/file", stamps[outside], false},
	} {
		file, err := files.open(c.path, c.stamp)
		if file.Close(); (err == nil) != c.opens {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestEveryJobFitsAMessage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := &run{Client: &Client{room: minPayload - envelope}}
		r.store, _ = newStore(r.Client, r.id, nil, make([]byte, keySize))
		samples := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) malgrain.Sample {
			name := strings.Repeat("\xff", rapid.IntRange(1, 4096).Draw(t, "name"))
			size := rapid.IntRange(0, r.room-taskBytes-len(name)).Draw(t, "size")
			return malgrain.Sample{Item: malgrain.Item{Path: name, Data: bytes.Repeat([]byte{byte(size)}, size)}}
		}), 0, 600).Draw(t, "samples")
		next := 0
		for b := range r.batches(context.Background(), slices.Values(samples)) {
			if size := len(finishBody(nil, pathTasks(b.entries))); size > r.room {
				t.Errorf("a job of paths has %d bytes", size)
			}
			for group := range messageSized(b.entries, r.room) {
				body, _ := (&packer{run: r}).pack(context.Background(), make([]byte, 0, minPayload), group)
				tasks, err := parseBody(body)
				if size := len(r.store.seal("", slices.Clone(body))); err != nil || size > minPayload {
					t.Errorf("a job of %d bytes: %v", size, err)
				}
				for _, task := range tasks {
					if task.Name != samples[next].Path || !bytes.Equal(task.data, samples[next].Data) {
						t.Errorf("task %d is not sample %[1]d", next)
					}
					next++
				}
			}
		}
		if next != len(samples) {
			t.Errorf("%d tasks for %d samples", next, len(samples))
		}
	})
}

func TestInterleavedDeliveriesGiveOneWholeAnswer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var l pendingJobs
		j, sent, accepted := l.add(), map[string]int{}, ""
		for _, delivery := range rapid.Permutation(strings.Split("aaabbbccc", "")).Draw(t, "order") {
			n := notice{Verb: answering, Job: j.id, Delivery: delivery, Data: []byte(delivery)}
			if sent[delivery]++; sent[delivery] == 3 {
				n.Verb = answered
			}
			if !l.handle(n).Unwanted && n.Verb == answered {
				accepted += strings.Repeat(delivery, 3)
			}
		}
		if got := string(<-j.answers); got != accepted || len(got) != 3 {
			t.Fatalf("got %q after accepting %q", got, accepted)
		}
	})
}

func TestOnlyFruitlessWaitingIsAStall(t *testing.T) {
	var w watchdog
	expect := func(what string, noWorker bool, want time.Duration) {
		t.Helper()
		if got := w.check(time.Minute, noWorker); got != want {
			t.Errorf("%s: stalled for %v, want %v", what, got, want)
		}
	}
	expect("waiting for input", false, 0)
	defer w.wait()()
	expect("no worker", true, time.Minute)
	expect("still no worker", true, 2*time.Minute)
	expect("a worker has come", false, time.Minute)
	w.moved.Store(true)
	expect("it has answered", false, 0)
	expect("it has gone", true, time.Minute)
}

func FuzzJobBody(f *testing.F) {
	f.Add(finishBody([]byte("abc"), []task{{Name: "a", Inline: 1}, {Name: "empty"}, {Name: "b", Inline: 2}}))
	f.Fuzz(func(t *testing.T, body []byte) {
		tasks, _ := parseBody(body)
		for _, task := range tasks {
			if task.data == nil || len(task.data) != task.Inline { // without data, a worker would open the task's name
				t.Errorf("a task of %d bytes has the data %#v", task.Inline, task.data)
			}
		}
	})
}

func FuzzNotice(f *testing.F) {
	f.Add(encode(notice{Verb: answered, Job: 1, Data: encode([]answer{{Row: row{Signature: []byte{1}}}})}))
	f.Add(encode(notice{Verb: begin, Job: 1, Task: -1}))
	f.Fuzz(func(t *testing.T, message []byte) {
		var l pendingJobs
		j := l.add()
		n, _ := decode[notice](message)
		if unwanted := l.handle(n).Unwanted; unwanted != (n.Job != j.id) {
			t.Errorf("a notice about job %d is unwanted: %v", n.Job, unwanted)
		}
		answers, _ := decode[[]answer](n.Data)
		for _, a := range answers {
			a.Row.of(malgrain.Sample{})
		}
	})
}
