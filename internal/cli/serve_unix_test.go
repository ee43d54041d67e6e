//go:build unix

package cli_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/cli"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testproc"
)

func TestMain(m *testing.M) {
	testproc.Play(map[string]func() int{"malgrain": cli.Main})
	m.Run()
}

func TestServeFollowsItsSignalsAndItsTokenFile(t *testing.T) {
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	samples, modelPath, tokenPath := filepath.Join(dir, "samples"), filepath.Join(dir, "model"), filepath.Join(dir, "token")
	check(specimen.WriteDataset(samples, []string{"Alpha", specimen.Benign}, 5, 1))
	check(os.WriteFile(tokenPath, []byte("open-sesame-open-sesame\r\n"), 0o600))
	train := func(recipe string) (hash string) {
		model, err := malgrain.Train(t.Context(), samples, malgrain.TrainOptions{Recipe: recipe})
		check(err)
		check(model.Save(modelPath))
		return model.Info().Hash
	}
	first := train("sfta-gda")

	cmd := testproc.Role("malgrain", "serve", "-m", modelPath, "--listen", "127.0.0.1:0", "--token-file", tokenPath)
	service := testproc.Start(t, cmd)
	service.AwaitMessage("127.0.0.1:")
	url := "http://" + regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(service.Stderr.String()) + "/v1/scan"
	servedBy := func(token string) string {
		request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(specimen.New("Alpha", 99)))
		check(err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		check(err)
		defer response.Body.Close()
		var result malgrain.Result
		check(json.NewDecoder(response.Body).Decode(&result))
		return result.Model
	}
	if servedBy("wrong") != "" {
		t.Error("a wrong token was served")
	}

	check(os.WriteFile(modelPath, []byte("broken"), 0o600))
	check(cmd.Process.Signal(syscall.SIGHUP))
	service.AwaitMessage("not a malgrain model")
	if got := servedBy("open-sesame-open-sesame"); got != first {
		t.Errorf("after a bad model, %q serves", got)
	}

	second := train("sfta-nb")
	check(cmd.Process.Signal(syscall.SIGHUP))
	testproc.Await(t, "the new model", func() bool { return servedBy("open-sesame-open-sesame") == second })

	check(cmd.Process.Signal(syscall.SIGTERM))
	if code := service.Wait(); code != 0 {
		t.Errorf("exit code %d", code)
	}
}
