package dataset

import (
	"fmt"
	"strings"
)

// examplesPerNote keeps a note to one line, however many files it is about.
const examplesPerNote = 3

// notes gathers remarks, one for each topic.
type notes struct {
	topics   []string // in order of first use
	examples map[string][]string
	counts   map[string]int
}

// add counts one more case of the topic. A user's text in the example must be formatted with %q.
func (n *notes) add(topic, example string, args ...any) {
	if n.counts == nil {
		n.examples = map[string][]string{}
		n.counts = map[string]int{}
	}
	n.counts[topic]++
	if n.counts[topic] == 1 {
		n.topics = append(n.topics, topic)
	}
	if n.counts[topic] <= examplesPerNote {
		n.examples[topic] = append(n.examples[topic], fmt.Sprintf(example, args...))
	}
}

func (n *notes) lines() []string {
	var lines []string
	for _, topic := range n.topics {
		line := topic + ": " + strings.Join(n.examples[topic], ", ")
		if more := n.counts[topic] - examplesPerNote; more > 0 {
			line += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, line)
	}
	return lines
}
