package fleet

import (
	"bytes"
	"encoding/gob"
	"slices"
	"strconv"

	"github.com/malgrain/malgrain"
)

// protocol is the version of the messages in this file. They are gobs, which
// unlike JSON keep every bit of a float, and names that are not UTF-8.
const protocol = 4

const (
	jobsPrefix     = "malgrain.jobs."
	pingTopic      = "malgrain.workers"
	modelPrefix    = "models/"
	submitterTopic = "malgrain.runs."
)

func jobSubject(run string, id uint64) string {
	return jobsPrefix + run + "." + strconv.FormatUint(id, 10)
}

func jobsOf(run string) string { return jobsPrefix + run + ".*" }

// A workerInfo is a worker's reply to a ping.
type workerInfo struct {
	Worker  string
	Threads int
	HasRoot bool
	Busy    bool // whether it holds a job
}

// A spec is what a run asks of its workers. Exactly one of Scan and Extract is set.
type spec struct {
	Scan     *malgrain.ScanOptions
	Models   []object // each is named modelPrefix and its hash
	Extract  *malgrain.ExtractOptions
	Versions map[string]int
}

// A task is one sample. It lies at Path, in Object or inline in its job, unless Err says why it could not be read.
type task struct {
	Name   string
	Path   string
	Stamp  stamp
	Object object
	Inline int // its size
	Err    string

	data []byte // the inline content, once the job is parsed
}

// An answer is what became of a task: Result for a scan, Row for features.
type answer struct {
	Declined string // why the worker would not read the task's Path
	Result   malgrain.Result
	Zeros    []int // the places among Result's optional numbers of those that are 0, which gob turns into nil
	Row      row
}

func answerOf(result malgrain.Result) answer {
	a := answer{Result: result}
	for i, number := range optionalNumbers(nil, &result) {
		if *number != nil && **number == 0 {
			a.Zeros = append(a.Zeros, i)
		}
	}
	return a
}

// result undoes answerOf.
func (a answer) result() malgrain.Result {
	if len(a.Zeros) > 0 {
		for i, number := range optionalNumbers(nil, &a.Result) {
			if _, isZero := slices.BinarySearch(a.Zeros, i); isZero {
				*number = new(0.0)
			}
		}
	}
	return a.Result
}

// optionalNumbers appends the address of each in r and its members.
func optionalNumbers(found []**float64, r *malgrain.Result) []**float64 {
	found = append(found, &r.MalwareProbability)
	for i := range r.Opinions {
		found = append(found, &r.Opinions[i].Score)
	}
	for i := range r.Members {
		found = optionalNumbers(found, &r.Members[i])
	}
	return found
}

// A row is the part of a malgrain.Row that a worker computes.
type row struct {
	Err               string
	Caveat            malgrain.Caveat
	Size              int64
	Values            []float64
	SHA256, Signature []byte
}

// A verb is what a worker wants of a submitter.
type verb uint8

const (
	hello     verb = iota // tell me about your run
	inquire               // is the job still wanted?
	refuse                // I cannot serve your run, because of Data
	begin                 // may I start on Task, of a job that was delivered before?
	survived              // Task has not killed me
	answering             // Data is the next part of the job's encoded answers
	answered              // Data is the last part
)

// A notice is a worker's request to a submitter.
type notice struct {
	Verb     verb
	Job      uint64
	Delivery string // tells apart workers that answer one job at once
	Task     int
	Data     []byte
}

// A reply is a submitter's response to a notice.
type reply struct {
	Protocol int
	Key      []byte // to hello
	Spec     object // to hello; it has no name until it is stored
	Unwanted bool   // the job has its answers already
	Poison   bool   // to begin: skip the task, which keeps killing workers
}

func encode[T any](value T) []byte {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		panic(err) // only a type that gob cannot carry fails
	}
	return encoded.Bytes()
}

func decode[T any](encoded []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&value)
	return value, err
}
