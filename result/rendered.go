package result

// Rendered is the outcome of drawing one file.
type Rendered struct {
	// Path is the file's, and Plot is that of its picture.
	Path, Plot string
	// Err is why the picture was not written.
	Err error
}
