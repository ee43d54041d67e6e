package cli

import "github.com/spf13/cobra"

// commands is the registry, in the order of the help text.
func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.demoCommand(),
		a.pullCommand(),
		a.inspectCommand(),
		a.renderCommand(),
		a.featuresCommand(),
		a.trainCommand(),
		a.updateCommand(),
		a.evaluateCommand(),
		a.scanCommand(),
		a.triageCommand(),
		a.explainCommand(),
		a.infoCommand(),
		a.similarCommand(),
		a.clusterCommand(),
		a.serveCommand(),
		a.workerCommand(),
	}
}
