package corpus

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/plot"
)

func (c *Collection) decideLayout(roots []string) error {
	o := &c.Options
	if o.Input == input.Bytes && o.Layout != nil {
		return nil
	}
	searched := map[string]bool{"": true}
	for _, root := range roots {
		folder := folderOf(root)
		if searched[folder] {
			continue
		}
		searched[folder] = true
		layout, file, err := layoutNear(folder, o.Input)
		switch {
		case err != nil:
			return err
		case layout == nil:
		case o.Layout != nil && *o.Layout != *layout:
			return fmt.Errorf("%s gives the layout %v, not %v", file, layout, o.Layout)
		default:
			o.Layout = layout
		}
	}
	if o.Input == input.Bytes && o.Layout == nil {
		o.Layout = describe.DefaultLayout()
	}
	return nil
}

// layoutNear reads the layout.json in folder. For plots it also looks two folders up,
// where Render left it if folder is a class of a data set's train or val part.
func layoutNear(folder string, kind input.Kind) (layout *plot.Layout, file string, err error) {
	for range 3 {
		file = filepath.Join(folder, plot.LayoutFile)
		if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
			found, err := plot.LoadLayout(file)
			return &found, file, err
		}
		if kind == input.Bytes {
			break
		}
		folder = filepath.Dir(folder)
	}
	return nil, "", nil
}
