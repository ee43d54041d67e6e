// Package list is the judge that knows files by their hashes, programs by their publishers, and the EICAR test file.
package list

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/result"
)

// A Judge holds the entries of all lists.
type Judge struct {
	byHash     map[string]input.ListEntry
	publishers map[string]bool // in lower case
	// A file's MD5 and SHA-1 are computed only if some entry needs them.
	hasMD5, hasSHA1 bool
}

// New checks the entries. Of those for one hash, one that denies beats one that allows.
func New(entries []input.ListEntry) (*Judge, error) {
	j := &Judge{byHash: map[string]input.ListEntry{}, publishers: map[string]bool{}}
	for _, entry := range entries {
		if err := j.add(entry); err != nil {
			return nil, err
		}
	}
	return j, nil
}

func (j *Judge) add(entry input.ListEntry) error {
	if entry.Publisher != "" {
		if entry.Deny {
			return errors.New("a publisher can be allowed, but not denied")
		}
		j.publishers[strings.ToLower(entry.Publisher)] = true
		return nil
	}
	switch len(entry.Hash) {
	case md5.Size:
		j.hasMD5 = true
	case sha1.Size:
		j.hasSHA1 = true
	case sha256.Size:
	default:
		return fmt.Errorf("the hash %x is no MD5, SHA-1 or SHA-256", entry.Hash)
	}
	key := string(entry.Hash)
	known := j.byHash[key]
	if !known.Deny || entry.Deny && known.Family == "" {
		j.byHash[key] = entry
	}
	return nil
}

// Name implements [judge.Judge].
func (*Judge) Name() string { return "list" }

// Covers implements [judge.Judge].
func (*Judge) Covers(result.FileType) bool { return true }

// Judge implements [judge.Judge].
func (j *Judge) Judge(_ context.Context, file *judge.File) (judge.Opinion, error) {
	if isTestFile(file.Data) {
		return judge.Opinion{Verdict: result.Malicious, Reason: judge.TestFile, Family: testFileFamily}, nil
	}
	opinion := judge.Abstain(judge.NothingFound)
	if j.publishers[strings.ToLower(file.Publisher)] {
		opinion = judge.Opinion{Verdict: result.Benign, Reason: judge.TrustedPublisher, Detail: file.Publisher}
	}
	for _, hash := range j.hashesOf(file) {
		entry, isListed := j.byHash[string(hash)]
		if entry.Deny {
			return judge.Opinion{Verdict: result.Malicious, Reason: judge.Denied, Family: entry.Family}, nil
		}
		if isListed {
			opinion = judge.Opinion{Verdict: result.Benign, Reason: judge.Allowed}
		}
	}
	return opinion, nil
}

// hashesOf returns those of the whole file that some entry may match.
func (j *Judge) hashesOf(file *judge.File) [][]byte {
	if len(j.byHash) == 0 || !file.HasHash() {
		return nil
	}
	hashes := [][]byte{file.SHA256[:]}
	if j.hasSHA1 && file.IsWhole() {
		sum := sha1.Sum(file.Data)
		hashes = append(hashes, sum[:])
	}
	if j.hasMD5 && file.IsWhole() {
		sum := md5.Sum(file.Data)
		hashes = append(hashes, sum[:])
	}
	return hashes
}
