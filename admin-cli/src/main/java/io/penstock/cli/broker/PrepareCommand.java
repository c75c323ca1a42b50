package io.penstock.cli.broker;

import io.penstock.cli.console.Console;
import io.penstock.operations.CommandException;
import java.io.IOException;
import java.nio.file.Files;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

/** {@code penstock prepare}. */
@Command(
    name = "prepare",
    description = {
      "Make the class cache now, from which brokers start in half the time.",
      "Otherwise the first broker makes it, if it can write the installation or ~/.cache."
    })
public final class PrepareCommand implements Callable<Void> {
  private final Console console;

  PrepareCommand(Console console) {
    this.console = console;
  }

  @Override
  public Void call() throws IOException, InterruptedException {
    ClassCache cache = ClassCache.wanted();
    if (cache == null) {
      throw new CommandException("only bin/penstock knows where the class cache goes; start that");
    }
    if (!Files.isDirectory(cache.folder()) || !Files.isWritable(cache.folder())) {
      throw new CommandException(
          "cannot write to %s; set PENSTOCK_CLASS_CACHE to a folder that you own"
              .formatted(cache.folder()));
    }
    // The rehearsal's broker must not outlive an interrupted command.
    Runnable endChildren =
        () -> ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly);
    Runtime.getRuntime().addShutdownHook(new Thread(endChildren));
    console.note("Rehearsing a broker...");
    cache.make();
    console.note("Wrote " + cache.file());
    return null;
  }
}
