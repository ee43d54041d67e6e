package result

// An Inspection is what can be said of a file with no model. As JSON, it is a line of inspect --jsonl.
// Its texts are the file's own, and may be anything.
type Inspection struct {
	// Path is the file's name. A member's is outer.zip!/inner.exe.
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256,omitempty"`
	// Facts is nil if the file could not be read.
	*Facts
	// Findings are those of a scan: the file's own, and the first of each name among its members'.
	Findings []Finding `json:"findings,omitempty"`
	// URLs holds up to 100 web addresses, which are not defanged. A document or a mail has those of its parts too.
	URLs []string `json:"urls,omitempty"`
	// Command is what a shortcut runs.
	Command string `json:"command,omitempty"`
	Envelope
	// Unopened names a wrapper whose members are not listed, or not all of them.
	Unopened string `json:"unopened,omitempty"`
	// Error says why the file, or some of its members, could not be read.
	Error string `json:"error,omitempty"`
}

// An Envelope is what a mail says of itself. Its sender can forge all of it.
type Envelope struct {
	From      string `json:"from,omitempty"`
	To        string `json:"to,omitempty"`
	Subject   string `json:"subject,omitempty"`
	Date      string `json:"date,omitempty"`
	MessageID string `json:"message_id,omitempty"`
}
