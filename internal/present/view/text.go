package view

import (
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/bidi"
	"golang.org/x/text/unicode/norm"
)

// fontSize makes the built-in font's glyphs glyphWidth wide.
const fontSize = 12

// builtInFont has the Latin, Greek and Cyrillic letters. A font for all scripts would double the program's size.
var builtInFont = sync.OnceValue(func() *opentype.Font {
	f, _ := opentype.Parse(gomono.TTF) // cannot fail
	return f
})

// systemFonts opens the machine's fonts, for the other scripts. Their glyphs are read when needed, so the files stay open.
var systemFonts = sync.OnceValue(func() (fonts []*opentype.Font) {
	folders := []string{"/usr/share/fonts", "/usr/local/share/fonts", "/System/Library/Fonts", "/Library/Fonts"}
	if windows := os.Getenv("WINDIR"); windows != "" {
		folders = []string{filepath.Join(windows, "Fonts")}
	}
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error { // a folder that is absent has no fonts
			if slices.Contains([]string{".ttf", ".ttc", ".otf"}, strings.ToLower(filepath.Ext(path))) {
				fonts = appendFont(fonts, path)
			}
			return nil
		})
	}
	return fonts
})

func appendFont(fonts []*opentype.Font, path string) []*opentype.Font {
	file, err := os.Open(path)
	if err != nil {
		return fonts
	}
	if collection, err := opentype.ParseCollectionReaderAt(file); err == nil {
		if first, err := collection.Font(0); err == nil {
			return append(fonts, first)
		}
	}
	_ = file.Close()
	return fonts
}

// A pen writes each character in the first font that has it. It is not safe for concurrent use.
type pen map[*opentype.Font]font.Face

// face returns nil if no font has r.
func (p pen) face(r rune) font.Face {
	has := func(f *opentype.Font) bool {
		glyph, err := f.GlyphIndex(nil, r)
		if err == nil && glyph != 0 {
			_, err = f.LoadGlyph(nil, glyph, fixed.I(fontSize), nil) // fails for a glyph in colour
		}
		return err == nil && glyph != 0
	}
	f := builtInFont()
	if !has(f) {
		at := slices.IndexFunc(systemFonts(), has)
		if at < 0 {
			return nil
		}
		f = systemFonts()[at]
	}
	if p[f] == nil {
		p[f], _ = opentype.NewFace(f, &opentype.FaceOptions{Size: fontSize, DPI: 72, Hinting: font.HintingFull}) // cannot fail
	}
	return p[f]
}

// write takes ASCII, or text from fit.
func (p pen) write(dst *image.RGBA, left, baseline int, text string) {
	d := font.Drawer{Dst: dst, Src: image.NewUniform(viewInk), Dot: fixed.P(left, baseline)}
	for _, r := range text {
		d.Face = p.face(r)
		d.DrawString(string(r))
	}
}

// fit keeps as much of the end of a user's text as fits in width pixels. It escapes what would not show, or would
// mislead: scripts that run from right to left need a layout engine, and without one read backwards.
func (p pen) fit(text string, width int) (fitted string) {
	const ellipsis = "…"
	width -= glyphWidth
	for text = norm.NFC.String(text); text != ""; {
		r, size := utf8.DecodeLastRuneInString(text)
		last := text[len(text)-size:]
		direction, _ := bidi.LookupRune(r)
		if r == utf8.RuneError || !unicode.IsPrint(r) || direction.Class() == bidi.R || direction.Class() == bidi.AL || p.face(r) == nil {
			last = strings.Trim(strconv.QuoteToASCII(last), `"`)
		}
		for _, r := range last {
			width -= font.MeasureString(p.face(r), string(r)).Ceil()
		}
		if width < 0 {
			return ellipsis + fitted
		}
		text = text[:len(text)-size]
		fitted = last + fitted
	}
	return fitted
}
