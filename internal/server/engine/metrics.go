package engine

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/malgrain/malgrain"
)

// Metrics holds the Prometheus series. No label's value comes from a client, so their number is bounded.
type Metrics struct {
	registry                   *prometheus.Registry
	requests, samples, reloads *prometheus.CounterVec
	seconds                    *prometheus.HistogramVec
	bytes                      prometheus.Counter
	model                      *prometheus.GaugeVec
}

func newMetrics(e *Engine) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(prometheus.WrapRegistererWithPrefix("malgrain_", m.registry))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m.requests = counter("requests_total", "Requests and commands answered.", "protocol", "operation", "status")
	m.samples = counter("samples_total", "Samples scanned, archives' members included.", "verdict")
	m.reloads = counter("reloads_total", "Attempts to load a new model.", "outcome")
	m.bytes = add.NewCounter(prometheus.CounterOpts{Name: "scanned_bytes_total", Help: "Bytes scanned, before unpacking."})
	m.seconds = add.NewHistogramVec(prometheus.HistogramOpts{
		Name: "request_duration_seconds", Help: "Time to receive, scan and answer.", Buckets: prometheus.ExponentialBuckets(0.001, 3, 11),
	}, []string{"protocol", "operation"})
	m.model = add.NewGaugeVec(prometheus.GaugeOpts{Name: "model_info", Help: "The models that are serving."}, []string{"hash", "recipe"})
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "in_flight_bytes", Help: "Bytes of uploads and results held."},
		func() float64 { return float64(e.budget.inUse()) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "running_scans", Help: "Scans that have a core."},
		func() float64 { return float64(e.Load().Running) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "queued_scans", Help: "Scans that wait for a core or for memory."},
		func() float64 { return float64(e.Load().Queued) })

	// A series that starts at zero lets an alert see its first rise.
	for _, verdict := range []malgrain.Verdict{malgrain.Benign, malgrain.Unknown, malgrain.Error, malgrain.Suspicious, malgrain.Malicious} {
		m.samples.WithLabelValues(string(verdict))
	}
	m.reloads.WithLabelValues("ok")
	m.reloads.WithLabelValues("failed")
	return m
}

// Handler serves the series.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true})
}

// Answered counts one request. Each string must come from a fixed set.
func (m *Metrics) Answered(protocol, operation, status string, took time.Duration) {
	m.requests.WithLabelValues(protocol, operation, status).Inc()
	m.seconds.WithLabelValues(protocol, operation).Observe(took.Seconds())
}

func (m *Metrics) scanned(result malgrain.Result) {
	m.bytes.Add(float64(result.Size))
	for r := range result.All() {
		m.samples.WithLabelValues(string(r.Verdict)).Inc()
	}
}
