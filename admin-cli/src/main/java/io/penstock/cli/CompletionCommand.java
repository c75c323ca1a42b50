package io.penstock.cli;

import io.penstock.cli.console.Console;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "completion",
    description = {
      "Print a completion script for bash and zsh.",
      "Load it with: source <(penstock completion)"
    })
final class CompletionCommand implements Runnable {
  private final Console console;

  @Spec CommandSpec spec = CommandSpec.create();

  CompletionCommand(Console console) {
    this.console = console;
  }

  @Override
  public void run() {
    console.print(AutoComplete.bash(spec.root().name(), spec.root().commandLine()));
  }
}
