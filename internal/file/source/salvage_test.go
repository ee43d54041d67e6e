package source

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

func TestAStreamAfterPaddingOrWithAWrongChecksum(t *testing.T) {
	wrongSum := gzipOf(guest)
	wrongSum[len(wrongSum)-8]++
	for name, data := range map[string][]byte{
		"a little padding":          with(hostExe, 0x2000, gzipOf(slices.Concat(make([]byte, 16), guest))),
		"much padding":              with(hostExe, 0x2000, gzipOf(slices.Concat(make([]byte, 3*36<<10-10), guest))),
		"a header":                  with(hostExe, 0x2000, gzipOf(slices.Concat(noise(300), guest))),
		"wrong checksum":            wrongSum,
		"wrong checksum, in a host": with(hostExe, 0x2000, wrongSum),
		"no checksum":               wrongSum[:len(wrongSum)-8],
	} {
		members, _ := unpack(t, data)
		isGuest := func(m Sample) bool { return bytes.Equal(m.Data, guest) && m.HasBytesToJudge() && !m.Partial }
		if !slices.ContainsFunc(members, isGuest) {
			t.Errorf("%s: not among %d members", name, len(members))
		}
	}
}

func TestAProgramSavedFromDamageMayBePartial(t *testing.T) {
	packed := gzipOf(hostExe)
	members, _ := unpack(t, packed[:len(packed)*9/10])
	if m := members[0]; !m.Partial || !m.OwnBytes || !errors.Is(m.Err, unwrap.ErrDamaged) || !bytes.HasPrefix(hostExe, m.Data) {
		t.Errorf("Partial is %v, with %+v", m.Partial, m.Outcome)
	}
}

func TestAMemberPastTheLimitIsJudgedByItsStart(t *testing.T) {
	const limit = 100_000
	padded := slices.Concat(guest, make([]byte, 3*limit))
	for name, c := range map[string]struct {
		content                  []byte
		startOnly, restIsPadding bool
	}{
		"padded":            {padded, true, true},
		"more after that":   {append(slices.Clone(padded), 1), true, false},
		"padded with noise": {slices.Concat(guest, noise(3*limit)), true, false},
		"no program":        {make([]byte, 3*limit), false, false},
	} {
		for _, data := range [][]byte{zipOf(file{"a", c.content}), gzipOf(c.content), gzipOf(tarOf(file{"a", c.content}))} {
			samples := readAll(t, Reader{Archives: true, Hash: true, MaxMember: limit}, Item{Path: "a", Data: data})
			m := samples[0]
			if len(samples) != 2 || m.StartOnly != c.startOnly || m.RestIsPadding != c.restIsPadding || m.SHA256 != [sha256.Size]byte{} {
				t.Errorf("%s: %d samples, StartOnly %v, RestIsPadding %v", name, len(samples), m.StartOnly, m.RestIsPadding)
			}
			if errors.Is(m.Err, unwrap.ErrLimit) == c.restIsPadding || m.HasBytesToJudge() != c.startOnly {
				t.Errorf("%s: %+v", name, m.Outcome)
			}
			if c.startOnly && !bytes.Equal(m.Data, c.content[:limit]) {
				t.Errorf("%s: its start has %d bytes", name, len(m.Data))
			}
		}
	}
}

func TestOnlyAFewMembersAreJudgedByTheirStart(t *testing.T) {
	const limit = 20_000
	padded := file{"a", slices.Concat(guest, make([]byte, limit))}
	samples := readAll(t, Reader{Archives: true, MaxMember: limit}, Item{Path: "a", Data: zipOf(slices.Repeat([]file{padded}, 5)...)})
	if !samples[3].StartOnly || samples[4].StartOnly || !errors.Is(samples[4].Err, unwrap.ErrLimit) {
		t.Errorf("the fourth is %+v, and the fifth %+v", samples[3].Outcome, samples[4].Outcome)
	}
}

func TestWhatIsCarvedFromAPartialProgramIsPartial(t *testing.T) {
	cut := with(hostExe, 0x2000, guest)[:30<<10]
	members, _ := unpack(t, slices.Concat(noise(100), cut))
	if len(members) != 2 || !bytes.Equal(members[0].Data, guest) || !members[0].Partial || !members[1].Partial {
		t.Errorf("%d members, or one that passes for whole", len(members))
	}
}

func TestAProgramIsSavedFromACutInstaller(t *testing.T) {
	for _, setting := range []string{"SetCompress off", "SetCompressor zlib", "SetCompressor /SOLID zlib"} {
		setup := testwrap.InstallerOf(t, setting)
		members, whole := unpack(t, setup[:len(setup)-1000])
		isSaved := func(m Sample) bool {
			return m.Path == "a!/tool.exe" && m.OwnBytes && bytes.HasPrefix(testwrap.Turnip, m.Data)
		}
		if !slices.ContainsFunc(members, isSaved) || whole.Unopened != "NSIS" || whole.Err != nil {
			t.Errorf("%s: %d members, %+v", setting, len(members), whole.Outcome)
		}
	}
}
