package result

// A Finding is something in a file's structure that a person should know of, such as a macro.
type Finding struct {
	// Name is fixed, so that programs can match it.
	Name FindingName `json:"name"`
	// Detail says what was found. It may quote the file's own text, which can be anything.
	Detail string `json:"detail"`
}

// A FindingName is a kind of Finding.
type FindingName string
