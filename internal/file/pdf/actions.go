package pdf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Kind is a kind of Action.
type Kind int

// The kinds.
const (
	Script     Kind = iota
	Launch          // starts Target, or opens it in its own program
	OpenFile        // goes to a place in the PDF at Target
	OpenURL         // opens Target in a browser
	SendOrLoad      // sends a form to Target, or takes data or a stream from it
	Media           // a film, a sound or a model, which a player runs
	XFAForm
)

// An Action is something that a PDF can do, besides showing its pages.
type Action struct {
	Kind Kind
	// Target is a command line, a file or an address. For a script, it is the text, unless that is in a stream.
	Target string
	// IsAutomatic says that it needs no click: it runs as the file or a page opens or closes.
	IsAutomatic bool
}

// actionTypes has the kind for each value of the entry S. A script is known by its entry JS.
var actionTypes = map[string]Kind{
	"Launch": Launch, "GoToR": OpenFile, "GoToE": OpenFile, "URI": OpenURL, "SubmitForm": SendOrLoad, "ImportData": SendOrLoad,
	"Rendition": Media,
}

// isActiveName reports whether a dictionary that has this name, as a key or as a value, needs a closer look.
func isActiveName(name value) bool {
	switch string(name.nameBytes()) {
	case "Launch", "GoToR", "GoToE", "URI", "SubmitForm", "ImportData", "Rendition",
		"JS", "JavaScript", "OpenAction", "AA", "AcroForm", "Base", "XFA", "EF", "RichMediaContent", "Movie", "Sound", "3DD":
		return true
	}
	return false
}

// Actions lists every action in the file, whether or not anything leads to it. Check Unread afterwards.
func (d *Document) Actions() []Action {
	automatic := d.automaticActions()
	var actions []Action
	for _, dictionary := range d.active {
		if !d.spend(len(dictionary.value)) {
			break
		}
		add := func(kind Kind, target string) {
			actions = append(actions, Action{kind, target, automatic[&dictionary.value[0]]})
		}
		for key, v := range dictionary.entries() {
			switch key.name() {
			case "JS":
				add(Script, d.text(d.resolve(object{v, dictionary.id})))
			case "Base": // the start of the file's relative addresses
				add(OpenURL, d.text(d.resolveSure(object{v, dictionary.id})))
			case "XFA":
				add(XFAForm, "")
			case "RichMediaContent", "Movie", "Sound", "3DD":
				add(Media, "")
			case "S":
				kind, isAction := actionTypes[d.resolve(object{value: v}).name()]
				if isAction {
					add(kind, d.targetOf(kind, dictionary))
				}
			}
		}
	}
	for _, s := range d.Streams {
		file := d.fileName(d.getSure(s.dictionary, "F")) // it stands in for the stream's bytes
		if file != "" {
			actions = append(actions, Action{Kind: SendOrLoad, Target: file})
		}
	}
	if d.work < 0 {
		d.Unread = errWork
	}
	return actions
}

// targetOf reads only the entries that a viewer reads for that kind of action. Any other may be a decoy.
func (d *Document) targetOf(kind Kind, action object) string {
	if kind == OpenURL {
		return d.text(d.getSure(action, "URI"))
	}
	file := d.fileName(d.getSure(action, "F"))
	if kind != Launch {
		return file
	}
	windows := d.getSure(action, "Win")
	command := strings.TrimSpace(d.fileName(d.getSure(windows, "F")) + " " + d.text(d.getSure(windows, "P")))
	return cmp.Or(command, file)
}

// fileName reads a file specification, which is a string or a dictionary.
func (d *Document) fileName(file object) string {
	return cmp.Or(d.text(file), d.text(d.getSure(file, "UF")), d.text(d.getSure(file, "F")))
}

// automaticEvents are the entries of AA for a page that opens, closes or comes into view, and for a file that closes.
var automaticEvents = []string{"O", "PO", "PV", "PC", "PI", "WC"}

// automaticActions returns the dictionaries that run without a click, each by its first byte.
// The named scripts of a file with a form are left out: they define what its fields call.
func (d *Document) automaticActions() map[*byte]bool {
	var todo, namedScripts []object
	hasForm := false
	for _, dictionary := range d.active {
		if !d.spend(len(dictionary.value)) {
			break
		}
		for key, v := range dictionary.entries() {
			entry := object{v, dictionary.id}
			switch key.name() {
			case "OpenAction":
				todo = append(todo, d.resolve(entry))
			case "JavaScript":
				namedScripts = append(namedScripts, d.resolve(entry))
			case "AcroForm":
				hasForm = hasForm || len(d.list(d.get(d.resolve(entry), "Fields"))) > 0
			case "AA":
				todo = append(todo, d.automaticAmong(d.resolve(entry))...)
			}
		}
	}
	if !hasForm {
		todo = append(todo, namedScripts...)
	}
	automatic := map[*byte]bool{}
	for ; len(todo) > 0; todo = todo[1:] {
		o := todo[0]
		if !o.isDictionary() || automatic[&o.value[0]] {
			continue
		}
		automatic[&o.value[0]] = true
		for _, key := range []string{"Next", "Kids", "Names"} { // a chain of actions, or a tree of scripts
			todo = append(todo, d.list(d.get(o, key))...)
		}
	}
	return automatic
}

func (d *Document) automaticAmong(events object) (actions []object) {
	for event, action := range events.entries() {
		if slices.Contains(automaticEvents, event.name()) && len(actions) < maxListed {
			actions = append(actions, d.resolve(object{action, events.id}))
		}
	}
	return actions
}

// Attachments returns the names of the attached files, by the number of each one's stream.
func (d *Document) Attachments() map[int]string {
	names := map[int]string{}
	for _, s := range d.Streams { // one that nothing names can still be taken out
		if d.get(s.dictionary, "Type").name() == "EmbeddedFile" {
			names[s.Number()] = fmt.Sprint("object-", s.Number())
		}
	}
	for _, file := range d.active {
		for _, stream := range d.get(file, "EF").entries() {
			number, _ := stream.reference()
			names[number] = d.fileName(file)
		}
	}
	return names
}
