package clamd

import (
	"strings"
	"testing"

	"github.com/malgrain/malgrain"
)

func TestPolicyLooksAtEveryMember(t *testing.T) {
	failed := func(cause malgrain.Cause, format string) malgrain.Result {
		return malgrain.Result{Path: "m", Verdict: malgrain.Error, Reason: string(cause), Cause: cause, Format: format}
	}
	zip, sevenZip, rar := failed(malgrain.Encrypted, "zip"), failed(malgrain.Encrypted, "7z"), failed(malgrain.Encrypted, "rar")
	lockedRAR := malgrain.Gather("r", []malgrain.Result{failed(malgrain.Encrypted, "")})
	lockedRAR.Type = "RAR"
	malware, unknown := malgrain.Result{Verdict: malgrain.Malicious, Family: "A"}, malgrain.Result{Verdict: malgrain.Unknown}
	suspicious := malgrain.Result{Verdict: malgrain.Suspicious, Family: "B"}
	for _, c := range []struct {
		policy  Policy
		members []malgrain.Result
		want    string // to ALLMATCHSCAN; other commands get the first reply
	}{
		{Policy{}, []malgrain.Result{zip}, "m - encrypted ERROR"},
		{Policy{Unscannable: Flag}, []malgrain.Result{zip, zip, sevenZip, rar}, "Heuristics.Encrypted.Zip FOUND,Heuristics.Encrypted.7Zip FOUND,Heuristics.Encrypted.RAR FOUND"},
		{Policy{Unscannable: Flag}, []malgrain.Result{lockedRAR}, "Heuristics.Encrypted.RAR FOUND"},
		{Policy{Unscannable: Flag}, []malgrain.Result{zip, malware}, "Malgrain.A FOUND,Heuristics.Encrypted.Zip FOUND"},
		{Policy{Unscannable: Flag}, []malgrain.Result{failed(malgrain.Unsupported, "zip")}, "Heuristics.Unsupported.Archive FOUND"},
		{Policy{Unscannable: Pass}, []malgrain.Result{zip, unknown}, "OK"},
		{Policy{Unscannable: Pass}, []malgrain.Result{zip, failed(malgrain.Unreadable, "")}, "m - unreadable ERROR"},
		{Policy{Unscannable: Pass, FlagUnknown: true}, []malgrain.Result{zip, unknown}, "Malgrain.Unknown FOUND"},
		{Policy{}, []malgrain.Result{suspicious}, "OK"},
		{Policy{}, []malgrain.Result{suspicious, zip}, "m - encrypted ERROR"},
		{Policy{FlagSuspicious: true}, []malgrain.Result{suspicious, unknown}, "Malgrain.Suspicious FOUND"},
		{Policy{FlagSuspicious: true}, []malgrain.Result{suspicious, malware}, "Malgrain.A FOUND"},
	} {
		want := strings.Split(c.want, ",")
		for allMatches, want := range map[bool][]string{true: want, false: want[:1]} {
			var got []string
			for _, r := range c.policy.replies(malgrain.Gather("a", c.members), allMatches) {
				got = append(got, strings.TrimPrefix(r.text, "a: "))
			}
			if strings.Join(got, ",") != strings.Join(want, ",") {
				t.Errorf("%+v: got %q, want %q", c.policy, got, want)
			}
		}
	}
}
