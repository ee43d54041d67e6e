package fleet

import (
	"encoding/binary"
	"errors"
)

// A job's body is the content of its inline tasks, one after another, then the gob of all its tasks, then
// that gob's length. So content is read, sealed, unsealed and scanned where it lies, with no copy.

const lengthSize = 4

// finishBody appends tasks to their inline content.
func finishBody(content []byte, tasks []task) []byte {
	encoded := encode(tasks)
	return binary.LittleEndian.AppendUint32(append(content, encoded...), uint32(len(encoded)))
}

var errMalformedJob = errors.New("a job is malformed")

// parseBody returns a job's tasks, whose data shares body's memory.
func parseBody(body []byte) ([]task, error) {
	end := int64(len(body) - lengthSize)
	if end < 0 {
		return nil, errMalformedJob
	}
	start := end - int64(binary.LittleEndian.Uint32(body[end:]))
	if start < 0 {
		return nil, errMalformedJob
	}
	tasks, err := decode[[]task](body[start:end])
	content := body[:start]
	for i, t := range tasks {
		if t.Inline < 0 || t.Inline > len(content) {
			return nil, errMalformedJob
		}
		tasks[i].data = content[:t.Inline:t.Inline]
		content = content[t.Inline:]
	}
	return tasks, err
}
