package io.penstock.systemtest.resources;

import io.penstock.client.PenstockClient;
import io.penstock.client.link.TransportUnavailableException;
import io.penstock.rdma.WorkCounts;
import io.penstock.systemtest.onesided.Payloads;
import org.apache.kafka.common.TopicPartition;

/** A client with little lockable memory. It reads a backlog, then opens readers until one fails. */
final class LimitedReader {
  static final int RECORD_BYTES = 200_000;

  /** Ten times the budget of 6 MiB. */
  static final int RECORDS = 10 * 6 * Site.MIB / RECORD_BYTES + 1;

  private LimitedReader() {}

  /** Takes {@link Site#childArguments}. */
  public static void main(String[] arguments) {
    var partition = new TopicPartition("backlog", 0);
    try (var client = new PenstockClient(Site.childSettings(arguments, Site.ADMIN))) {
      Payloads.read(client.openReader(partition, 0), 0, RECORDS, RECORD_BYTES);
      int reads = WorkCounts.process().mostReadsInFlight();
      System.out.println("read the backlog with " + reads + " reads in flight");
      for (int i = 0; i < 64; i++) {
        Payloads.read(client.openReader(partition, 0), 0, 1, RECORD_BYTES);
      }
    } catch (TransportUnavailableException e) {
      System.out.println(e.getMessage());
    }
  }
}
