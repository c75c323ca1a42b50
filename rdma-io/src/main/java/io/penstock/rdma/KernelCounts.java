package io.penstock.rdma;


import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The verbs objects that one process holds, on all devices. */
public record KernelCounts(long queuePairs, long completionQueues, long regions, long domains) {
  /**
   * Asks the kernel, by running iproute2's {@code rdma} command.
   *
   * @throws IOException if the command is missing or fails
   */
  public static KernelCounts ofProcess(long pid) throws IOException {
    if (!Files.isDirectory(Path.of("/sys/class/infiniband"))) {
      return new KernelCounts(0, 0, 0, 0);
    }
    return new KernelCounts(count("qp", pid), count("cq", pid), count("mr", pid), count("pd", pid));
  }

  /** What the kernel should say if the ledger is right. */
  public static KernelCounts expectedBy(Ledger ledger) {
    return new KernelCounts(
        ledger.count(Ledger.Item.QUEUE_PAIRS),
        ledger.count(Ledger.Item.COMPLETION_QUEUES),
        ledger.count(Ledger.Item.REGIONS),
        ledger.count(Ledger.Item.DOMAINS));
  }

  private static long count(String kind, long pid) throws IOException {
    String json = Command.run(List.of("rdma", "-j", "resource", "show", kind));
    return Pattern.compile("\"pid\":\\s*" + pid + "\\b").matcher(json).results().count();
  }
}
