package office

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
)

var errSkippableField = errors.New("a field in it has pieces that Word may skip")

// A scope is an element within which Word reads all or nothing: a tracked deletion, or one in another namespace than its parent.
type scope struct {
	namespace string
	offset    int64 // tells it from other scopes
}

// checkFieldScopes reports a field whose code is not all in one scope. The pieces that Word skips could hide its name.
func checkFieldScopes(text []byte) error {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	scopes := []scope{{}} // one for each open element
	var codeScope scope
	isInCode := false
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return errDamaged
		}
		switch tag := token.(type) {
		case xml.EndElement:
			scopes = scopes[:len(scopes)-1]
		case xml.StartElement:
			current := scopes[len(scopes)-1]
			if tag.Name.Space != current.namespace || tag.Name.Local == "del" || tag.Name.Local == "moveFrom" {
				current = scope{tag.Name.Space, decoder.InputOffset()}
			}
			scopes = append(scopes, current)
			if !isFieldCode(tag.Name.Local) && tag.Name.Local != "fldChar" {
				continue
			}
			if isInCode && current != codeScope {
				return errSkippableField
			}
			codeScope = current
			isInCode = isFieldCode(tag.Name.Local) || beginsField(tag)
		}
	}
}

func isFieldCode(tagName string) bool { return tagName == "instrText" || tagName == "delInstrText" }

func beginsField(tag xml.StartElement) bool {
	for _, attribute := range tag.Attr {
		if attribute.Value == "begin" {
			return true
		}
	}
	return false
}
