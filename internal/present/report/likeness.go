package report

import (
	"strconv"

	"github.com/malgrain/malgrain"
)

// Match returns a sample's neighbours as text.
func Match(m malgrain.Match) string {
	var s sheet
	if m.Error != "" {
		s.line("%s: error (%s)", m.Path, m.Error)
		return s.String()
	}
	s.line("%s", m.Path)
	s.neighbours(m.Neighbours)
	return s.String()
}

func (s *sheet) neighbours(neighbours []malgrain.Neighbour) {
	for _, n := range neighbours {
		if n.Label == "" {
			s.line("  %.3f  %s", n.Distance, n.Path)
		} else {
			s.line("  %.3f  %s (%s)", n.Distance, n.Path, n.Label)
		}
	}
}

// ClusterHeader returns what comes before the first cluster.
func (f Format) ClusterHeader() []byte {
	return f.headerOf("path", "label", "sha256", "distance", "cluster", "cluster_size", "representative")
}

// AppendCluster appends the cluster that is nth in order, with a line for each sample.
func (f Format) AppendCluster(lines []byte, nth int, c malgrain.Cluster) (_ []byte, err error) {
	if f == Text {
		var s sheet
		s.line("cluster %d: %s, represented by %s", nth, Count(len(c.Members), "sample"), c.Members[0].Path)
		s.neighbours(c.Members[1:])
		return append(lines, s.String()...), nil
	}
	type member struct {
		malgrain.Neighbour
		Cluster        int  `json:"cluster"`
		ClusterSize    int  `json:"cluster_size"`
		Representative bool `json:"representative"`
	}
	for i, n := range c.Members {
		if f == CSV {
			lines = appendCells(lines, n.Path, n.Label, n.SHA256, number(n.Distance), strconv.Itoa(nth), strconv.Itoa(len(c.Members)), strconv.FormatBool(i == 0))
			lines = append(lines, '\n')
			continue
		}
		lines, err = AppendJSON(lines, member{n, nth, len(c.Members), i == 0})
		if err != nil {
			break
		}
	}
	return lines, err
}
