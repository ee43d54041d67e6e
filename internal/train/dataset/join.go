package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/malgrain/malgrain/input"
)

// A Hasher returns the hashes of each file, and of any file that it merely wraps, in lower-case hex. digits says which kinds are wanted.
type Hasher func(ctx context.Context, paths []string, digits []int) ([][]string, error)

// ErrNoLabelFile is the error for a LabelFile with only a Column.
var ErrNoLabelFile = errors.New("a label column is named, but no label file")

// Join labels the samples in a folder. It calls hash only for those that no row names otherwise.
func Join(ctx context.Context, dir string, labels input.LabelFile, hash Hasher) (*Set, error) {
	if labels.Path == "" {
		return nil, ErrNoLabelFile
	}
	set, err := join(ctx, dir, labels, hash)
	if err != nil {
		return nil, fmt.Errorf("labels %q for %q: %w", labels.Path, dir, err)
	}
	return set, nil
}

// A slot holds the first row that gave a key, and the first that disagrees with it.
type slot struct {
	row, rival row
	taker      *candidate
}

// A candidate is a file that may get a label.
type candidate struct {
	path, name string // name is below the folder, with slashes
	keys       []key  // best first
}

// A joiner matches rows with files, in passes over the label file. It keeps only the rows that match.
type joiner struct {
	*labelTable
	dir, labelDir string // absolute
	files         []candidate
	slots         map[key]*slot // for every key of every file

	// What the last pass found.
	digits    map[int]bool // the lengths of the hashes
	rowCount  int
	unmatched int
	anyRow    string
	rowNotes  notes
}

func join(ctx context.Context, dir string, labels input.LabelFile, hash Hasher) (*Set, error) {
	t, file, err := openTable(labels.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, cmp.Or(err, errors.New("a label file goes with a folder of samples"))
	}
	var r folderReader
	root, err := r.walk(ctx, dir)
	if err != nil {
		return nil, err
	}
	j := newJoiner(root, labels.Path, &r.remarks)
	if len(j.files) == 0 {
		return nil, errors.New("the folder holds no samples")
	}
	isSample := func(cell string) bool { return isHash(cell) || j.slotNamed(cell) != nil }
	j.labelTable, err = openLabelTable(t, labels.Column, isSample, &r.remarks)
	if err != nil {
		return nil, err
	}
	if err := j.match(ctx, hash); err != nil {
		return nil, err
	}
	set, err := j.gather(&r.remarks)
	if err == nil {
		set.Dir = layoutDir(root.levels(), nil)
	}
	return set, err
}

func newJoiner(root folder, labelPath string, remarks *notes) *joiner {
	j := &joiner{slots: map[key]*slot{}}
	j.dir, _ = filepath.Abs(root.prefix) // if this fails, names are still matched by their ends
	labelPath, _ = filepath.Abs(labelPath)
	j.labelDir = filepath.Dir(labelPath)
	for _, file := range root.files {
		name := file[len(root.prefix):]
		if stem, isListing := strings.CutSuffix(file, ".asm"); isListing && isFile(stem+".bytes") { // as in BIG 2015
			remarks.add("passed over disassemblies beside their hex dumps", "%q", file)
		} else if filepath.Join(j.dir, name) != labelPath {
			j.files = append(j.files, candidate{path: file, name: filepath.ToSlash(name)})
		}
	}
	for i := range j.files {
		j.addKeys(&j.files[i], keysOfFile(j.files[i].name))
	}
	return j
}

func (j *joiner) addKeys(c *candidate, keys []key) {
	c.keys = append(c.keys, keys...)
	for _, k := range keys {
		if j.slots[k] == nil {
			j.slots[k] = new(slot)
		}
	}
}

// slotNamed returns the slot of the best key that a row's name shares with any file, or nil.
func (j *joiner) slotNamed(name string) *slot {
	for _, k := range keysOfRow(name, j.dir, j.labelDir) {
		if s := j.slots[k]; s != nil {
			return s
		}
	}
	return nil
}

// match reads the rows until nothing more is to be gained. A row with a hash is matched by its bare
// file name only if all else fails: many files are called setup.exe.
func (j *joiner) match(ctx context.Context, hash Hasher) error {
	if err := j.pass(ctx, false); err != nil || len(j.digits) == 0 {
		return err
	}
	var left []*candidate
	var paths []string
	for i := range j.files {
		if c := &j.files[i]; j.matches(c) == nil {
			left = append(left, c)
			paths = append(paths, c.path)
		}
	}
	if len(left) == 0 {
		return nil
	}
	hashes, err := hash(ctx, paths, slices.Sorted(maps.Keys(j.digits)))
	if err != nil {
		return err
	}
	for i, c := range left {
		for _, h := range hashes[i] {
			j.addKeys(c, []key{{hashOfFile, h}})
		}
	}
	err = j.pass(ctx, false)
	hasMatches := j.unmatched < j.rowCount
	if err != nil || hasMatches || j.path < 0 {
		return err
	}
	return j.pass(ctx, true)
}

func (j *joiner) pass(ctx context.Context, trustNames bool) error {
	j.digits = map[int]bool{}
	j.rowCount = 0
	j.unmatched = 0
	j.rowNotes = notes{}
	for r, err := range j.rows {
		cannotRead := err != nil && r.line == 0
		switch {
		case ctx.Err() != nil, cannotRead:
			return cmp.Or(ctx.Err(), err)
		case r.line <= j.header.line, err == nil && j.isFiller(r): // not a sample's row
		case err != nil || len(r.cells) > j.width: // one bad row in another's export of a million must not end the run
			j.rowNotes.add("passed over malformed rows", "line %d", r.line)
		default:
			j.add(r, trustNames)
		}
	}
	return nil
}

func (j *joiner) add(r row, trustNames bool) {
	j.rowCount++
	j.checkFlag(r)
	name, hashes := j.identity(r)
	var slots []*slot
	if trustNames || hashes == nil || strings.ContainsAny(name, `/\`) {
		slots = append(slots, j.slotNamed(name))
	}
	for _, h := range hashes {
		j.digits[len(h)] = true
		name = h
		slots = append(slots, j.slots[key{hashInName, h}], j.slots[key{hashOfFile, h}])
	}
	slots = slices.DeleteFunc(slots, func(s *slot) bool { return s == nil })
	if len(slots) == 0 {
		j.unmatched++
		if j.unmatched == 1 {
			j.anyRow = fmt.Sprintf("%.200q on line %d", name, r.line)
		}
	}
	for _, s := range slots {
		if s.row.line == 0 {
			s.row = r
		} else if s.rival.line == 0 && !j.agree(s.row, r) {
			s.rival = r
		}
	}
}

// matches returns c's best name that a row gave or, if there is none, all its hashes that rows gave.
func (j *joiner) matches(c *candidate) (keys []key) {
	for _, k := range c.keys {
		if j.slots[k].row.line == 0 {
			continue
		}
		keys = append(keys, k)
		if k.kind < hashInName {
			break
		}
	}
	return keys
}

// rowOf returns the one row that labels c, which has no line if there is none.
func (j *joiner) rowOf(c *candidate) (found row, err error) {
	for _, k := range j.matches(c) {
		s := j.slots[k]
		if found.line == 0 {
			found = s.row
		}
		if err := cmp.Or(j.conflict(c, found, s.row), j.conflict(c, found, s.rival)); err != nil {
			return row{}, err
		}
		if s.taker != nil && s.taker != c && !areCopies(s.taker, c, k) {
			return row{}, fmt.Errorf("ambiguous: line %d fits both %q and %q: name each by its path, or remove one", s.row.line, s.taker.path, c.path)
		}
		s.taker = c
	}
	return found, nil
}

// areCopies reports whether two files that share a key are one sample, and so may share a row.
func areCopies(a, b *candidate, shared key) bool {
	haveOneName := strings.EqualFold(path.Base(a.name), path.Base(b.name))
	return shared.kind == hashOfFile || shared.kind == hashInName && haveOneName
}

// checkSpareRows reports a row that labels no file only because another names that file better, and disagrees.
func (j *joiner) checkSpareRows() error {
	for i := range j.files {
		c := &j.files[i]
		best := j.matches(c)
		for _, k := range c.keys {
			s := j.slots[k]
			if s.row.line == 0 || s.taker != nil {
				continue
			}
			if name, _ := j.identity(s.row); !strings.ContainsAny(name, `/\`) { // with a folder, it may mean another file
				if err := j.conflict(c, j.slots[best[0]].row, s.row); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (j *joiner) conflict(c *candidate, r, other row) error {
	switch {
	case other.line == 0:
		return nil
	case LabelKey(j.class(other)) != LabelKey(j.class(r)):
		return fmt.Errorf("ambiguous: %q has the label %q on line %d, but %q on line %d", c.path, j.class(r), r.line, j.class(other), other.line)
	case !j.placeAlike(r, other):
		return fmt.Errorf("ambiguous: lines %d and %d give %q another split or fold each: remove one, or name copies by their paths", r.line, other.line, c.path)
	}
	return nil
}

// gather makes a set of the files that have a label.
func (j *joiner) gather(remarks *notes) (*Set, error) {
	set := Set{Own: newOwnTable(j.columns)}
	var dates []dateCell
	alone := 0
	isSplit := false
	for i := range j.files {
		c := &j.files[i]
		r, err := j.rowOf(c)
		class := j.class(r)
		switch {
		case err != nil:
			return nil, err
		case r.line == 0:
			alone++
			remarks.add("left out samples with no row", "%q", c.path)
		case class == "":
			remarks.add("left out samples whose row gives no label", "%q", c.path)
		case !utf8.ValidString(class):
			return nil, fmt.Errorf("line %d: not UTF-8 text: save the file as CSV UTF-8", r.line)
		default:
			heldOut, inSplit := splitOf(c.name)
			sample := Sample{Path: c.path, Label: class, Group: r.value(j.group), HeldOut: heldOut}
			if err := j.place(&sample, r); err != nil {
				return nil, err
			}
			isInTrainFolder := inSplit && !heldOut
			isSplit = isSplit || isInTrainFolder || sample.HeldOut != heldOut || j.split >= 0
			set.Samples = append(set.Samples, sample)
			set.Own.keep(r)
			dates = append(dates, dateCell{r.line, r.value(j.date)})
		}
	}
	if err := j.checkSpareRows(); err != nil {
		return nil, err
	}
	if len(set.Samples) == 0 {
		return nil, j.whyEmpty(alone)
	}
	parsed, err := parseDates(dates)
	if err != nil {
		remarks.add("passed over the dates", "%v", err)
	}
	for i := range set.Samples {
		s := &set.Samples[i]
		s.HeldOut = s.HeldOut && isSplit
		if err == nil {
			s.Date = parsed[i]
		}
	}
	mergeSpellings(set.Samples, remarks)
	summary := fmt.Sprintf("labelled %d of %d samples from %s; samples with no row: %d; rows with no sample: %d", len(set.Samples), len(j.files), j.source(), alone, j.unmatched)
	if j.unmatched > 0 {
		summary += ", such as " + j.anyRow
	}
	set.Notes = slices.Concat([]string{summary}, j.rowNotes.lines(), remarks.lines())
	return &set, nil
}

func (j *joiner) whyEmpty(alone int) error {
	switch {
	case j.rowCount == 0:
		return errors.New(strings.Join(append([]string{"there are no rows below the header"}, j.rowNotes.lines()...), "; "))
	case alone < len(j.files):
		return fmt.Errorf("the rows that match samples give no label in %s", j.source())
	}
	return fmt.Errorf("none of the %d rows matches any of the %d samples by path, name or hash: a row has %s, and a sample is %q",
		j.rowCount, len(j.files), j.anyRow, j.files[0].name)
}

// splitOf tells whether a file lies in a folder such as train or val.
func splitOf(name string) (heldOut, inSplit bool) {
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		heldOut, inSplit = IsHeldOut(folder)
		if inSplit {
			break
		}
	}
	return heldOut, inSplit
}
