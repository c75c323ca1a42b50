package io.penstock.cli.connect;

import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --transport} option. A command mixes this in. */
public final class TransportOption {
  /** The values of {@code penstock.transport}. */
  public enum Choice {
    AUTO,
    SHM,
    RDMA,
    TCP;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  @Option(
      names = "--transport",
      paramLabel = "T",
      description = "One of ${COMPLETION-CANDIDATES}. Default: auto, the fastest that works.")
  @Nullable Choice choice;

  public Choice choice() {
    return choice == null ? Choice.AUTO : choice;
  }

  /** Adds the choice to a client's settings, unless it is left to them. */
  public void applyTo(Map<String, Object> settings) {
    if (choice != null) {
      settings.put("penstock.transport", choice.toString());
    }
  }
}
