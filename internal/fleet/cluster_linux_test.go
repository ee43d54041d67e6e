package fleet_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/fleet"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/internal/testkit/testproc"
)

// A cluster is three servers, by name.
type cluster map[string]*natsServer

// startCluster returns once the cluster can place a stream on all its nodes. conf is added to each one's configuration.
func startCluster(t *testing.T, program, conf string) cluster {
	if testing.Short() {
		t.Skip("waits for elections")
	}
	names, c := []string{"a", "b", "c"}, cluster{}
	// Routes are named before the servers start. A free port could be taken by then, so each node has
	// a loopback address of its own, and a port below those that the kernel hands out.
	const routePort = 26222
	network := fmt.Sprintf("127.%d.%d", 1+rand.IntN(254), rand.IntN(256))
	var hosts, routes []string
	for i := range names {
		host := fmt.Sprintf("%s.%d", network, i+1)
		hosts = append(hosts, host)
		routes = append(routes, fmt.Sprintf("nats://%s:%d", host, routePort))
	}
	for i, name := range names {
		flags := []string{"-js", "-n", name, "--cluster_name", "test", "--cluster", routes[i], "--routes", strings.Join(routes, ","),
			"-c", write(t, t.TempDir(), "conf", []byte("max_payload: 1MB\n"+conf))}
		c[name] = &natsServer{t: t, program: program, host: hosts[i], port: "-1", dir: t.TempDir(), flags: flags}
		c[name].launch()
	}
	for _, node := range c {
		node.awaitReady()
	}
	js := c["a"].jetStream()
	untilAccepted(t, "the cluster to form", func(ctx context.Context) error {
		_, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: probeStream, Replicas: 3, MaxBytes: 1 << 10})
		return err
	})
	return c
}

// untilAccepted repeats a request, as a cluster drops those that come during an election.
func untilAccepted(t *testing.T, what string, request func(context.Context) error) {
	t.Helper()
	testproc.Await(t, what, func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := request(ctx)
		if err != nil {
			time.Sleep(100 * time.Millisecond)
		}
		return err == nil
	})
}

// except returns the name of a node other than these.
func (c cluster) except(names ...string) string {
	for name := range c {
		if !slices.Contains(names, name) {
			return name
		}
	}
	panic("no node is left")
}

// leaders names the nodes that lead the queue, its consumer, a run's bucket if there is one, and the cluster itself.
type leaders struct{ queue, consumer, bucket, meta string }

// leaders waits until the queue, its consumer and all buckets have a current copy on every node.
func (c cluster) leaders(t *testing.T) (l leaders) {
	js := c["a"].jetStream()
	untilAccepted(t, "three replicas of everything", func(ctx context.Context) (err error) {
		leaderOf := func(group *jetstream.ClusterInfo) string {
			if group == nil || group.Leader == "" || len(group.Replicas) != 2 || !group.Replicas[0].Current || !group.Replicas[1].Current {
				err = fmt.Errorf("not replicated: %+v", group)
				return ""
			}
			return group.Leader
		}
		consumer, err := js.Consumer(ctx, fleet.StreamName, fleet.ConsumerName)
		if err != nil {
			return err
		}
		l.consumer = leaderOf(consumer.CachedInfo().Cluster)
		streams := js.ListStreams(ctx)
		for info := range streams.Info() {
			if info.Config.Name == fleet.StreamName {
				l.queue = leaderOf(info.Cluster)
			} else if info.Config.Name != probeStream {
				l.bucket = leaderOf(info.Cluster)
			}
		}
		return errors.Join(err, streams.Err())
	})
	for name, node := range c {
		if log := node.Stderr.String(); strings.LastIndex(log, "Self is new JetStream cluster metadata leader") > strings.LastIndex(log, "new metadata leader") {
			l.meta = name
		}
	}
	return l
}

// largeFiles writes samples that travel through a run's bucket.
func largeFiles(t *testing.T, count, size int) string {
	dir := t.TempDir()
	for i := range count {
		write(t, dir, fmt.Sprint(i), specimen.Sized(specimen.Benign, uint64(i), size))
	}
	return dir
}

func TestARunSurvivesTheLossOfAnyNode(t *testing.T) {
	t.Parallel()
	follower := func(c cluster, l leaders) string { return c.except(l.queue, l.consumer) }
	for name, test := range map[string]struct {
		victim                  func(cluster, leaders) string
		withSubmitter, withWork bool // whether these are connected to the victim
		installed               bool
	}{
		"the consumer's leader, with a worker":  {victim: func(_ cluster, l leaders) string { return l.consumer }, withWork: true},
		"the cluster's leader, with both":       {victim: func(_ cluster, l leaders) string { return cmp.Or(l.meta, "a") }, withSubmitter: true, withWork: true},
		"a follower, with the submitter":        {victim: follower, withSubmitter: true},
		"the bucket's leader":                   {victim: func(_ cluster, l leaders) string { return l.bucket }},
		"the queue's leader, installed servers": {victim: func(_ cluster, l leaders) string { return l.queue }, withSubmitter: true, installed: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program := ""
			if test.installed {
				program = testenv.Program(t, "nats-server")
			}
			c := startCluster(t, program, "")
			c["a"].client().Close()
			victim := test.victim(c, c.leaders(t)) // empty for the bucket's leader, as there is no bucket yet
			node := map[bool]*natsServer{true: c[victim], false: c[c.except(victim)]}
			r := stallOn(t, node[test.withSubmitter], node[test.withWork])
			if now := c.leaders(t); victim == "" {
				victim = test.victim(c, now)
			}
			c[victim].Kill()
			check(t, r.worker.Signal(syscall.SIGCONT))
			expectSame(t, finish(r.submitter), r.local)

			// A new worker and a new run need a bucket, and the model from it, with a node missing.
			r.worker.Kill()
			survivor := c[c.except(victim)]
			survivor.worker()
			survivor.expectLikeLocal(t, "", scanArgs(filepath.Join(dataset, "benign")))
		})
	}
}

// A cluster may place a new consumer on a node that has died, so a run must need none.
func TestARunCreatesNoConsumer(t *testing.T) {
	t.Parallel()
	s := startServer(t, "", "-js")
	s.worker()
	conn := s.jetStream().Conn()
	created, err := conn.SubscribeSync("$JS.API.CONSUMER.CREATE.>")
	check(t, err)
	check(t, conn.Flush())
	s.expectLikeLocal(t, "", scanArgs(largeFiles(t, 1, 2<<20)))
	if request, err := created.NextMsg(100 * time.Millisecond); err == nil {
		t.Errorf("the run sent %s", request.Subject)
	}
}

func TestAQueueOnOneNodeIsReplicated(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "", "")
	js := c["a"].jetStream()
	untilAccepted(t, "a queue as the first release made it", func(ctx context.Context) error {
		stream, err := js.CreateStream(ctx, jetstream.StreamConfig{
			Name: fleet.StreamName, Subjects: []string{"malgrain.jobs.>"}, Retention: jetstream.WorkQueuePolicy, Storage: jetstream.MemoryStorage,
		})
		if err == nil {
			_, err = stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: fleet.ConsumerName, AckWait: 5 * time.Second})
		}
		return err
	})
	c["b"].worker()
	c.leaders(t)
	c["c"].expectLikeLocal(t, "", scanArgs(filepath.Join(dataset, "benign")))
}
