package io.penstock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.penstock.cli.console.Console;
import io.penstock.operations.CommandException;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
    name = "prepare",
    description = {
      "Load the broker's classes ahead of time, so that it starts in half the time.",
      "Run it again after upgrading Penstock or Java."
    })
final class PrepareCommand implements Callable<Void> {
  /** Machine code would tie the cache to this processor. */
  private static final String REHEARSAL_OPTIONS =
      "-XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching -XX:AOTCacheOutput=";

  private final Console console;

  PrepareCommand(Console console) {
    this.console = console;
  }

  @Override
  public Void call() throws IOException, InterruptedException {
    String home = System.getProperty("penstock.home");
    String named = System.getProperty("penstock.class.cache");
    if (home == null || named == null) {
      throw new CommandException("only bin/penstock knows where the class cache goes; start that");
    }
    Path cache = Path.of(named).toAbsolutePath();
    Path folder = cache.resolveSibling("");
    if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
      throw new CommandException(
          "cannot write to %s; set PENSTOCK_CLASS_CACHE to a folder that you own"
              .formatted(folder));
    }
    // Made under another name, so that a broker never starts from half a file.
    Path draft = folder.resolve("penstock-" + ProcessHandle.current().pid() + ".draft");
    try {
      console.note("Rehearsing a broker and its clients...");
      rehearse(Path.of(home, "bin", "penstock"), draft);
      deleteCaches(folder);
      Files.move(draft, cache, ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
      Files.deleteIfExists(Path.of(draft + ".config"));
    }
    console.note("Wrote " + cache);
    return null;
  }

  private static void deleteCaches(Path folder) throws IOException {
    try (DirectoryStream<Path> caches = Files.newDirectoryStream(folder, "penstock-*.aot")) {
      for (Path cache : caches) {
        Files.deleteIfExists(cache);
      }
    }
  }

  private static void rehearse(Path launcher, Path draft) throws IOException, InterruptedException {
    var demo = new ProcessBuilder(launcher.toString(), "demo", "--records", "10000");
    // The launcher splits its options at spaces, which the folder's path may have.
    demo.directory(draft.resolveSibling("").toFile()).redirectErrorStream(true);
    demo.environment().put("PENSTOCK_OPTS", REHEARSAL_OPTIONS + draft.getFileName());
    Process process = demo.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    if (process.waitFor() != 0 || !Files.exists(draft)) {
      throw new CommandException(
          "the rehearsal failed: " + output.substring(output.lastIndexOf('\n') + 1));
    }
  }
}
