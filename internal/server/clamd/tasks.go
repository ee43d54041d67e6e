package clamd

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/server/engine"
)

// A task is what remains of a command once all of it has been read.
type task struct {
	do   func(context.Context, *answer)
	last bool // the connection cannot go on
}

func refusal(r reply) task {
	return task{do: func(_ context.Context, a *answer) { a.refuse(r) }, last: true}
}

func fixedReply(text string) task {
	return task{do: func(_ context.Context, a *answer) { a.send(reply{text, clean}) }}
}

// prepare reads whatever follows cmd.
func (c *client) prepare(cmd command) task {
	switch {
	case c.inSession && !cmd.prefixed, cmd.rule == unknownCommand, cmd.name == "END":
		return refusal(reply{"UNKNOWN COMMAND", failed})
	case c.inSession && !cmd.inSession:
		return refusal(reply{"Command invalid inside IDSESSION. ERROR", failed})
	case cmd.local && c.files == nil:
		return refusal(errorReply(cmd.name, "only the Unix socket takes this command; use INSTREAM (clamdscan --stream)"))
	}
	switch cmd.name {
	case "PING":
		return fixedReply("PONG")
	case "VERSION":
		return fixedReply(c.version())
	case "VERSIONCOMMANDS":
		return fixedReply(c.version() + "| COMMANDS: " + c.offered())
	case "STATS":
		return fixedReply(c.stats())
	case "RELOAD":
		return task{do: reload}
	case "INSTREAM":
		return c.receiveStream()
	case "FILDES":
		return c.receiveFile()
	}
	return task{do: scanPath}
}

// version has the form that clients parse, "ClamAV ENGINE/DATABASE/DATE". The database's number changes with the models.
func (c *client) version() string {
	number := crc32.ChecksumIEEE([]byte(c.Engine.Models().Hash())) >> 4 // clients read a signed int
	return fmt.Sprintf("ClamAV 1.0.0-malgrain/%d/%s", number, c.Engine.LoadedAt().Format(time.ANSIC))
}

func (c *client) offered() string {
	var names []string
	for _, r := range rules {
		if !r.local || c.files != nil {
			names = append(names, r.name)
		}
	}
	return strings.Join(names, " ")
}

// reload answers afterwards, unlike clamd, so that the client learns of a bad model.
func reload(_ context.Context, a *answer) {
	if a.Engine.Reload() != nil {
		a.send(errorReply("RELOAD", "the new model is unusable and the old one is still serving; see the log"))
		return
	}
	a.send(reply{"RELOADING", clean})
}

func (c *client) receiveStream() task {
	const name = "stream"
	job := c.Engine.NewJob(protocol, c.address) // if Receive fails, it holds nothing
	item, err := job.Receive(name, &chunks{r: c.in, expect: c.Engine.Limits.CheckSize})
	if errors.Is(err, engine.ErrTooLarge) {
		return refusal(reply{"INSTREAM size limit exceeded. ERROR", failed})
	}
	if err != nil {
		return refusal(errorReply(name, err.Error()))
	}
	return task{do: func(ctx context.Context, a *answer) { a.send(a.scan(ctx, job, item)...) }}
}

func (c *client) receiveFile() task {
	_, _ = c.in.ReadByte() // the descriptor travels with one byte of no meaning, so without the one there is not the other
	file := c.files.take()
	if file == nil {
		return refusal(reply{"No file descriptor received. ERROR", failed})
	}
	return task{do: func(ctx context.Context, a *answer) {
		defer file.Close()
		a.send(a.scan(ctx, c.Engine.NewJob(protocol, c.address), malgrain.Item{Path: file.Name(), File: file})...)
	}}
}

// scan closes the job.
func (a *answer) scan(ctx context.Context, job *engine.Job, item malgrain.Item) []reply {
	defer job.Close()
	result, err := job.Scan(ctx, item)
	if err != nil {
		return []reply{errorReply(item.Path, err.Error())}
	}
	return a.Policy.replies(result, a.name == "ALLMATCHSCAN")
}

// scanPath names, as clamd does, only the files that are found or fail. If there are none, the path as a whole is OK.
func scanPath(ctx context.Context, a *answer) {
	if !filepath.IsAbs(a.path) {
		a.refuse(errorReply(a.path, "a full path is required"))
		return
	}
	threads := 1
	if a.name == "MULTISCAN" {
		threads = a.Engine.Threads
	}
	scan := func(ctx context.Context, item malgrain.Item) []reply {
		isClutter := item.Path != a.path && a.Engine.Models().Options().Input.Skips(item.Path)
		if isClutter || errors.Is(item.Err, malgrain.ErrPassedOver) {
			return nil
		}
		return a.scan(ctx, a.Engine.NewJob(protocol, a.address), item)
	}
	for replies := range parallel.Ordered(ctx, threads, malgrain.Walk(ctx, a.path), scan) {
		// Sending even nothing shows whether the client is still there.
		a.send(slices.DeleteFunc(replies, func(r reply) bool { return r.outcome == clean })...)
		if a.name == "SCAN" && a.outcome == found {
			return
		}
	}
	if a.outcome == clean && ctx.Err() == nil {
		a.send(cleanReply(a.path))
	}
}
