package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

// addFixtures fills the folder with the examples, and with what the pages suppose that a user has.
func (s *shell) addFixtures() {
	require.NoError(s.t, os.CopyFS(filepath.Join(s.folder, "examples"), os.DirFS(root+"/examples")))
	files := map[string]string{
		"cluster.yaml":        readText(s.t, root+"/examples/cluster.yaml"),
		"instances/tiny.yaml": readText(s.t, root+"/examples/tiny.yaml"),
		"instance.vbp":        readText(s.t, root+"/instances/testdata/small.vbp"),
		"snapshot.json":       readText(s.t, root+"/instances/bytedance/testdata/small.json"),
	}
	for _, vm := range []string{"a", "b", "c"} {
		files["planetlab/20110303/"+vm] = strings.Repeat("20\n60\n", 144)
	}
	for _, file := range txtar.Parse([]byte(readText(s.t, "testdata/files.txtar"))).Files {
		files[file.Name] = string(file.Data)
	}
	files["export/cluster.json"], files["cluster/resources.json"] = files["cluster.json"], files["resources.json"]
	for name, text := range files {
		s.write(name, text)
	}

	book := excelize.NewFile()
	defer book.Close()
	for _, tab := range []string{"vInfo", "vHost"} {
		_, err := book.NewSheet(tab)
		require.NoError(s.t, err)
		for i, line := range strings.Split(files["rvtools/"+tab], "\n") {
			row := strings.Split(line, ",")
			require.NoError(s.t, book.SetSheetRow(tab, fmt.Sprint("A", i+1), &row))
		}
	}
	require.NoError(s.t, book.SaveAs(filepath.Join(s.folder, "rvtools.xlsx")))
}
