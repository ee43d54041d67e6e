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

// The findings that make a file suspicious.
const (
	// AutoMacro is a macro that starts by itself, as when its document opens.
	AutoMacro FindingName = "auto macro"
	// RemoteTemplate is a template, which may hold macros, that a document fetches from another machine.
	RemoteTemplate FindingName = "remote template"
	// RemoteObject is a link to an object, a frame or a document that is loaded from another machine.
	RemoteObject FindingName = "remote object"
	// AutoObject is an object that an RTF file has loaded as it opens.
	AutoObject FindingName = "auto object"
	// DDE is a field or a link by which an Office document starts a program.
	DDE FindingName = "dde"
	// LaunchAction is an action by which a PDF or a slide starts a program.
	LaunchAction FindingName = "launch action"
	// AutoScript is a script that a PDF runs when it opens.
	AutoScript FindingName = "auto script"
	// ShellShortcut is a shortcut that starts a shell, a script host or a script.
	ShellShortcut FindingName = "shell shortcut"
	// DisguisedName is a name that hides a suffix that runs, as Invoice.pdf.exe does.
	DisguisedName FindingName = "disguised name"
	// DisguisedProgram is a program under the suffix of a document, a picture or a sound.
	DisguisedProgram FindingName = "disguised program"
	// ProgramInDocument is a program, a script or a shortcut inside a document or a picture.
	ProgramInDocument FindingName = "program in document"
	// ProgramInMail is a program, a script or a shortcut in a mail, however nested.
	ProgramInMail FindingName = "program in mail"
	// PasswordInMail is an encrypted attachment that a word of its mail's text opened.
	PasswordInMail FindingName = "password in mail"
	// Padding is a program that is nearly all padding, which takes it past the size limits of scanners.
	Padding FindingName = "padding"
	// BrokenSignature is a signature that does not fit the program that carries it.
	BrokenSignature FindingName = "broken signature"
)

// The findings that harmless files often have. They only rule out benign.
const (
	// Macro is a macro that waits to be started.
	Macro FindingName = "macro"
	// Script is a script in a PDF, a page or an SVG picture.
	Script FindingName = "script"
	// ExternalLink is a link by which a document loads or opens another file, such as a picture or a workbook.
	ExternalLink FindingName = "external link"
	// EmbeddedObject is a control, an attachment or another program's object inside a document.
	EmbeddedObject FindingName = "embedded object"
)
