package io.penstock.cli.host;

import io.penstock.broker.config.NodeSettings;
import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.link.Transport;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Network;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.text.Text;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.TransportException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.kafka.common.Node;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code penstock doctor}. */
@Command(
    name = "doctor",
    description = {
      "Check this machine, and print the fix for each failure.",
      "With --bootstrap-server, check shm and rdma from here to each broker."
    })
public final class DoctorCommand implements Callable<Integer> {
  private static final long LOW_SPACE_BYTES = 1L << 30;
  private static final String FOLDER = "data folder";

  private final Console console;
  private final List<Finding> findings = new ArrayList<>();

  @Spec CommandSpec spec = CommandSpec.create();
  @Mixin ConnectOptions connection = new ConnectOptions();
  @Mixin JsonOption report;

  @Option(names = "--broker", paramLabel = "ID", description = "Check this broker alone.")
  @Nullable Integer brokerId;

  @Option(
      names = "--data-folder",
      paramLabel = "FOLDER",
      description = "The broker's log.dirs. Default: penstock-data.")
  Path dataFolder = Path.of(NodeSettings.LOG_DIRS.defaultText());

  @Option(
      names = "--address",
      paramLabel = "ADDRESS",
      description = "A local address on which rdma must work. By default each one is tried.")
  @Nullable InetAddress address;

  DoctorCommand(Console console) {
    this.console = console;
    report = new JsonOption(console);
  }

  @Override
  public Integer call() throws Exception {
    if (Stream.of("-b", "-X", "--command-config", "--broker").anyMatch(this::isGiven)) {
      checkCluster();
    } else {
      add(List.of(checkFolder(dataFolder.toAbsolutePath()), checkSharedMemory()));
      add(checkRdma(() -> RdmaChecks.ofHost(address)));
    }
    if (report.isJson()) {
      report.print(findings, () -> "");
    }
    long failures = findings.stream().filter(Finding::failed).count();
    if (failures > 0) {
      throw new CommandException(Text.count(failures, "check") + " failed; apply the fixes shown");
    }
    return 0;
  }

  private void checkCluster() throws Exception {
    var settings = new ClientSettings(connection.settings());
    List<Node> brokers = connection.ask(admin -> ClusterQueries.brokers(admin, brokerId));
    show("This host\n");
    if (isGiven("--data-folder")) {
      add(List.of(checkFolder(dataFolder.toAbsolutePath())));
    }
    boolean shmAlone = settings.transport().equals(Optional.of(Transport.SHM));
    add(
        shmAlone
            ? List.of(checkSharedMemory())
            : checkRdma(() -> RdmaChecks.ofClient(settings.rdma(), address)));
    try (var network = new Network(settings)) {
      for (Node broker : brokers) {
        show(
            "\nBroker %d, at %s:%d\n"
                .formatted(broker.id(), Text.escape(broker.host()), broker.port()));
        List<Finding> found =
            shmAlone
                ? List.of(ShmCheck.run(network, broker, /* required= */ true))
                : BrokerChecks.run(network, broker);
        add(found.stream().map(it -> it.about(broker.id())).toList());
      }
    }
  }

  /** People see each finding at once, since a path that loses packets takes seconds to fail. */
  private void add(List<Finding> found) {
    findings.addAll(found);
    found.forEach(finding -> show(finding.render()));
  }

  private void show(String text) {
    if (!report.isJson()) {
      console.print(text);
    }
  }

  private boolean isGiven(String option) {
    return spec.commandLine().getParseResult().hasMatchedOption(option);
  }

  private static Finding checkSharedMemory() {
    try {
      return Finding.ok("shm", Probe.run(Fabric.SHM, InetAddress.getLoopbackAddress()));
    } catch (TransportException e) {
      return Finding.fail(
          "shm",
          String.valueOf(e.getMessage()),
          "it needs Linux, native access, memfd_create and Unix sockets; or use tcp");
    }
  }

  private static List<Finding> checkRdma(Callable<List<Finding>> checks) throws Exception {
    try {
      return checks.call();
    } catch (TransportException e) {
      return List.of(Finding.fail("rdma", String.valueOf(e.getMessage()), "use tcp"));
    }
  }

  /** A broker makes a missing folder, so its nearest existing parent is tried instead. */
  private static Finding checkFolder(Path folder) {
    Path existing = folder;
    while (!Files.exists(existing) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    try {
      writeAndMap(existing);
      FileStore store = Files.getFileStore(existing);
      long freeBytes = store.getUsableSpace();
      String detail = "%s: %s, %d MiB free".formatted(folder, store.type(), freeBytes >> 20);
      if (store.type().matches("tmpfs|ramfs|nfs.*|cifs|smb.*|9p|fuse.*")) {
        return Finding.warn(FOLDER, detail, "keep logs on a local disk, with ext4 or XFS");
      }
      return freeBytes < LOW_SPACE_BYTES
          ? Finding.warn(FOLDER, detail, "free some space; a full disk refuses writes")
          : Finding.ok(FOLDER, detail);
    } catch (IOException e) {
      String why = e instanceof AccessDeniedException ? "no permission" : e.getMessage();
      return Finding.fail(
          FOLDER,
          "cannot write, sync and map a file in " + existing + ": " + why,
          "give this user a writable folder with free space, and name it in log.dirs");
    }
  }

  private static void writeAndMap(Path folder) throws IOException {
    Path path = Files.createTempFile(folder, ".penstock-doctor", "");
    try (FileChannel file =
            FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE);
        Arena arena = Arena.ofConfined()) {
      file.write(ByteBuffer.wrap(new byte[] {1}), 0);
      file.force(true);
      if (file.map(FileChannel.MapMode.READ_WRITE, 0, 1, arena).get(ValueLayout.JAVA_BYTE, 0)
          != 1) {
        throw new IOException("a mapping does not show what was written");
      }
    } finally {
      Files.delete(path);
    }
  }
}
