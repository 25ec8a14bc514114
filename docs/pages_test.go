// Package docs holds the manual, and the tests that keep it true. CONTRIBUTING.md says what they expect of a page.
package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = ".."

// page is a Markdown file.
type page struct {
	path string
	// prose is the text outside its blocks.
	prose  string
	blocks []block
}

// block is a fenced one. A word after its language names the file that it stands for in the page's commands.
type block struct{ language, file, text string }

var fence = regexp.MustCompile("(?ms)^```(\\w*) ?(\\S*)\n(.*?)^```$")

func readText(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r", "")
}

func readPage(t *testing.T, path string) page {
	text := readText(t, path)
	p := page{path: path, prose: fence.ReplaceAllString(text, "")}
	for _, match := range fence.FindAllStringSubmatch(text, -1) {
		p.blocks = append(p.blocks, block{language: match[1], file: match[2], text: match[3]})
	}
	return p
}

func pages(t *testing.T) (all []page) {
	for _, pattern := range []string{root + "/*.md", "*.md"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			all = append(all, readPage(t, path))
		}
	}
	return all
}

// sources reads the module's files that match a pattern.
func sources(t *testing.T, pattern string) (texts []string) {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		matches, err := filepath.Match(pattern, entry.Name())
		if matches {
			texts = append(texts, readText(t, path))
		}
		return err
	})
	require.NoError(t, err)
	return texts
}

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// anchors are as GitHub makes them, but for the numbers that it adds to repeated ones.
func (p page) anchors() (found []string) {
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		found = append(found, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return found
}

func TestLinksResolve(t *testing.T) {
	for _, p := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(p.prose, -1) {
			if strings.HasPrefix(match[1], "https://") {
				continue
			}
			file, anchor, anchored := strings.Cut(match[1], "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			if _, err := os.Stat(target); assert.NoError(t, err, p.path) && anchored {
				assert.Contains(t, readPage(t, target).anchors(), anchor, "%s links to %s", p.path, match[1])
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	_, table, _ := strings.Cut(readText(t, root+"/README.md"), "## Documentation")
	for _, p := range pages(t) {
		if filepath.Dir(p.path) == "." {
			assert.True(t, strings.Contains(table, "(docs/"+p.path+")"), p.path)
		}
	}
}

func TestSourcesNamePagesThatExist(t *testing.T) {
	for _, name := range regexp.MustCompile(`\bdocs/[\w-]+\.md`).FindAllString(strings.Join(sources(t, "*.go"), "\n"), -1) {
		assert.FileExists(t, filepath.Join(root, name))
	}
}

func TestGoBlocksQuoteExamples(t *testing.T) {
	unindented := strings.NewReplacer("\t", "").Replace
	files := slices.DeleteFunc(sources(t, "*_test.go"), func(text string) bool { return !strings.Contains(text, "\nfunc Example") })
	examples := unindented(strings.Join(files, "\n"))
	for _, p := range pages(t) {
		for _, b := range p.blocks {
			assert.Contains(t, []string{"sh", "bat", "text", "go", "yaml", "json", "csv"}, b.language, "a block of %s would go untested", p.path)
			if b.language == "go" {
				assert.True(t, strings.Contains(examples, "\n"+unindented(b.text)), "no example holds this of %s:\n%s", p.path, b.text)
			}
		}
	}
}
