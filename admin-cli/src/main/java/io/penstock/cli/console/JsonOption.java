package io.penstock.cli.console;

import java.util.List;
import java.util.function.Supplier;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The {@code --json} option, and printing by it. A command mixes this in. */
public final class JsonOption {
  private final Console console;

  @Option(names = "--json", scope = ScopeType.INHERIT, description = "Print JSON, for scripts.")
  boolean json;

  public JsonOption(Console console) {
    this.console = console;
  }

  public boolean isJson() {
    return json;
  }

  /** Prints a table, or an array of objects. */
  public <R extends Record> void rows(Class<R> type, List<R> rows) {
    print(rows, () -> Table.render(type, rows));
  }

  /** Prints {@code value} as JSON, or else the text for people, which must be escaped already. */
  public void print(Object value, Supplier<String> forPeople) {
    console.print(json ? Json.line(value) + "\n" : forPeople.get());
  }
}
