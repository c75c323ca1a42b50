package io.penstock.cli;

import io.penstock.cli.console.Console;
import io.penstock.operations.CommandException;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

@Command(
    name = "classpath",
    description = {
      "Print the class path of the client library and its dependencies.",
      "Example: java -cp \"$(penstock classpath)\" App.java"
    })
final class ClasspathCommand implements Runnable {
  private static final Path CLIENT_FOLDER = Path.of("lib", "client");

  private final Console console;

  ClasspathCommand(Console console) {
    this.console = console;
  }

  @Override
  public void run() {
    List<String> jars =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(jar -> Path.of(jar).resolveSibling("").endsWith(CLIENT_FOLDER))
            .sorted()
            .toList();
    if (jars.isEmpty()) {
      throw new CommandException("the client's jars are not in lib/client; start bin/penstock");
    }
    console.println(String.join(File.pathSeparator, jars));
  }
}
