package io.penstock.operations.path;

import io.penstock.link.wire.SessionApis;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlReply.ClientPath;
import io.penstock.protocol.control.PassedOver;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.kafka.common.Node;

/**
 * A connection that carries records, and why it is on its transport.
 *
 * @param software its name and version, or empty
 */
public record ClientTransport(
    int broker, ControlReply.Client client, String software, Verdict verdict, List<Cause> causes) {

  /** How records travel. Those that an operator should look at come first. */
  public enum Verdict {
    /** It tried the broker's memory, and is on tcp. */
    FELL_BACK,
    /** It has a session, but a quota has the broker copy what it reads. */
    COPIED,
    /** One of Penstock's, which tried nothing faster. */
    CHOSE_TCP,
    /** It speaks only Kafka's protocol. */
    STOCK,
    /** It reads or writes the broker's memory. */
    FAST
  }

  /** Why a faster way is not in use, and what to do about it: a sentence each. */
  public record Cause(String what, String remedy) {}

  /** Leaves out the connections that serve only metadata, groups or administration. */
  public static List<ClientTransport> of(Node broker, ControlReply.Surveyed survey) {
    return survey.paths().stream()
        .filter(path -> path.carriesRecords() || !path.passedOver().isEmpty())
        .map(path -> of(broker, path))
        .sorted(
            Comparator.comparing(ClientTransport::verdict)
                .thenComparing(each -> each.client().clientId()))
        .toList();
  }

  private static ClientTransport of(Node broker, ClientPath path) {
    Verdict verdict = judge(path);
    List<Cause> causes = new ArrayList<>();
    switch (verdict) {
      case COPIED ->
          causes.add(
              new Cause(
                  "A consumer_byte_rate quota applies, so the broker copies what it reads.",
                  "Remove the quota, and any default, to let it read the broker's memory."));
      case CHOSE_TCP ->
          causes.add(
              new Cause(
                  "It names no fallback: it was set to tcp, or is too old to say.",
                  isFollower(path)
                      ? "Add shm or rdma to that broker's transports."
                      : "Set penstock.transport=auto."));
      case STOCK ->
          causes.add(
              new Cause(
                  "It speaks only Kafka's protocol.",
                  "In Java, use PenstockProducer, PenstockConsumer or PenstockShareConsumer."));
      case FELL_BACK, FAST -> {}
    }
    for (PassedOver faster : path.passedOver()) {
      causes.add(
          new Cause(
              "Not %s: %s.".formatted(faster.transport(), faster.message()),
              // On rdma, to be on another host than the broker is no fault.
              verdict == Verdict.FELL_BACK ? remedy(faster) : ""));
    }
    return new ClientTransport(broker.id(), path.client(), path.software(), verdict, causes);
  }

  private static Verdict judge(ClientPath path) {
    if (!path.client().transport().equals("tcp")) {
      return path.metered() ? Verdict.COPIED : Verdict.FAST;
    }
    if (!path.passedOver().isEmpty()) {
      return Verdict.FELL_BACK;
    }
    return path.software().startsWith(SessionApis.SOFTWARE_NAME + " ")
        ? Verdict.CHOSE_TCP
        : Verdict.STOCK;
  }

  private static boolean isFollower(ClientPath path) {
    return path.client().clientId().matches("broker-\\d+-follower");
  }

  private static String remedy(PassedOver faster) {
    boolean shm = faster.transport().equals("shm");
    return switch (faster.reason()) {
      case "not_offered" -> "Change that on the broker, and the client moves over by itself.";
      case "unsupported" -> "Run 'penstock doctor' on the client's host to see what it lacks.";
      case "unreachable" ->
          shm
              ? "Run the client on the broker's host; containers must share the socket's folder."
              : "Run 'penstock doctor' from the client's host to check the path.";
      case "exhausted" ->
          "Raise that limit or close idle clients, and the client moves over by itself.";
      case "lost" -> "Check the device; the client goes back once it works.";
      default -> "";
    };
  }
}
