package mail

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/ole"
	"github.com/malgrain/malgrain/result"
)

// EnvelopeOf reads the envelope of a mail, of Apple's or Outlook's file of one, or of a mailbox's first.
func EnvelopeOf(data []byte) (envelope result.Envelope, ok bool) {
	head := data[:min(len(data), archive.HeadSize)]
	switch {
	case ole.Format.Is(head):
		return outlookEnvelope(data)
	case isEMLX(head):
		data, _ = cutEMLX(data)
	case !isMail(head) && !isMbox(head):
		return result.Envelope{}, false
	}
	h := parseMailHeader(trimMailStart(data))
	return h.envelope(), len(h.fields) > 0
}

func (h mailHeader) envelope() result.Envelope {
	return result.Envelope{From: h.text("from"), To: h.text("to"), Subject: h.text("subject"), Date: h.text("date"), MessageID: h.text("message-id")}
}

// Properties of a message, from [MS-OXPROPS].
const (
	propertySubject, propertyHeader, propertyMessageID = "0037", "007D", "1035"
	propertySenderName, propertySenderAddress          = "0C1A", "0C1F"
	propertySenderSMTP, propertyDisplayTo              = "5D01", "0E04"

	tagSubmitTime = 0x00390040
)

// outlookEnvelope prefers the header that the message arrived with. One that was never sent has only its properties.
func outlookEnvelope(data []byte) (result.Envelope, bool) {
	streams, _ := ole.Streams(data) // what could be listed will do
	byPath := map[string]ole.Stream{}
	for _, s := range streams {
		byPath[s.Path] = s
	}
	read := func(path string) (content []byte) {
		if s, ok := byPath[path]; ok {
			content, _ = s.Bytes() // as will what could be read
		}
		return content
	}
	text := func(id string) string {
		const prefix, wide, narrow = "__substg1.0_", "001F", "001E"
		return cmp.Or(archive.WideName(read(prefix+id+wide)), archive.NarrowName(read(prefix+id+narrow)))
	}
	properties := read("__properties_version1.0")
	from := text(propertySenderName)
	if address := cmp.Or(text(propertySenderSMTP), text(propertySenderAddress)); address != "" {
		from = strings.TrimSpace(from + " <" + address + ">")
	}
	arrived := parseMailHeader([]byte(text(propertyHeader))).envelope()
	return result.Envelope{
		From:      cmp.Or(arrived.From, from),
		To:        cmp.Or(arrived.To, text(propertyDisplayTo)),
		Subject:   cmp.Or(arrived.Subject, text(propertySubject)),
		Date:      cmp.Or(arrived.Date, submitTime(properties)),
		MessageID: cmp.Or(arrived.MessageID, text(propertyMessageID)),
	}, properties != nil
}

// submitTime looks among a message's small properties, each a tag, flags and a value.
func submitTime(properties []byte) string {
	const headerSize, entrySize, valueAt = 32, 16, 8
	const ticksPerSecond, secondsFrom1601To1970 = 10_000_000, 11_644_473_600
	for entry := range slices.Chunk(properties[min(len(properties), headerSize):], entrySize) {
		if len(entry) == entrySize && le.Uint32(entry) == tagSubmitTime {
			seconds := int64(le.Uint64(entry[valueAt:])/ticksPerSecond) - secondsFrom1601To1970
			return time.Unix(seconds, 0).UTC().Format(time.RFC1123Z)
		}
	}
	return ""
}
