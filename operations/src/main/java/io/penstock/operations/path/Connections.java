package io.penstock.operations.path;

import io.penstock.link.network.BrokerConnection;
import io.penstock.link.network.Dialer;
import io.penstock.link.onesided.ControlChannel;
import io.penstock.operations.CommandException;
import io.penstock.operations.FailureText;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.kafka.common.Node;
import org.jspecify.annotations.Nullable;

/** Asks brokers, all at once, what their clients hold. That needs Describe on the cluster. */
public record Connections(Dialer dialer, List<Node> brokers, Duration timeout) {
  public record Row(
      int broker,
      String transport,
      String principal,
      String clientId,
      String address,
      @Nullable Integer queuePair,
      long pinnedBytes,
      long ageSeconds) {}

  /** The kernel counts only some kinds. */
  public record AuditRow(int broker, String kind, long ledger, @Nullable Long kernel) {
    public boolean differs() {
      return kernel != null && kernel != ledger;
    }
  }

  public record HolderRow(
      int broker,
      String transport,
      String principal,
      String clientId,
      String address,
      long deletedBytes,
      boolean connected) {}

  /** What one broker said, or why it did not. */
  public record Answer<R>(Node broker, @Nullable R reply, @Nullable Throwable failure) {
    R required() throws ExecutionException {
      if (reply == null) {
        throw new ExecutionException(failure);
      }
      return reply;
    }
  }

  /** Each broker's connections, oldest first. */
  public List<Row> list() throws ExecutionException, InterruptedException {
    return rows(
        ask(new ControlRequest.Describe(false), ControlReply.Report.class),
        (broker, report) ->
            report.clients().stream()
                .sorted(Comparator.comparingLong(ControlReply.Client::ageMs).reversed())
                .map(client -> row(broker, client)));
  }

  /** Each broker's ledger beside its kernel's counts. It holds up new grants while it runs. */
  public List<AuditRow> audit() throws ExecutionException, InterruptedException {
    return rows(
        ask(new ControlRequest.Describe(true), ControlReply.Report.class),
        (broker, report) -> report.counts().stream().map(count -> row(broker, count)));
  }

  /** The readers that keep deleted segments on disk, largest first. */
  public List<HolderRow> holders() throws ExecutionException, InterruptedException {
    return rows(
        ask(new ControlRequest.ListHolders(), ControlReply.Holders.class),
        (broker, reply) ->
            reply.holders().stream()
                .sorted(Comparator.comparingLong(ControlReply.Holder::deletedBytes).reversed())
                .map(holder -> row(broker, holder)));
  }

  /** Every broker's clients, ledger and budget. One that fails leaves the others' answers. */
  public List<Answer<ControlReply.Surveyed>> survey() throws InterruptedException {
    return ask(new ControlRequest.Survey(), ControlReply.Surveyed.class);
  }

  /** Why each connection that carries records is on its transport. */
  public List<ClientTransport> transports() throws ExecutionException, InterruptedException {
    return rows(survey(), (broker, reply) -> ClientTransport.of(broker, reply).stream());
  }

  private <R extends ControlReply> List<Answer<R>> ask(ControlRequest request, Class<R> reply)
      throws InterruptedException {
    List<CompletableFuture<R>> calls =
        brokers.stream().map(broker -> ask(broker, request, reply)).toList();
    List<Answer<R>> answers = new ArrayList<>();
    for (int i = 0; i < calls.size(); i++) {
      Node broker = brokers.get(i);
      try {
        answers.add(new Answer<>(broker, calls.get(i).get(), null));
      } catch (ExecutionException e) {
        Throwable failure = FailureText.unwrap(e);
        answers.add(
            new Answer<>(
                broker,
                null,
                failure instanceof TimeoutException ? silent(broker, failure) : failure));
      }
    }
    return answers;
  }

  private <R extends ControlReply> CompletableFuture<R> ask(
      Node broker, ControlRequest request, Class<R> reply) {
    var connection = dialer.connect(broker);
    CompletableFuture<R> answer =
        connection
            .thenCompose(
                link -> {
                  if (!link.isPenstock()) {
                    throw new CommandException(
                        "broker %d is not Penstock; only Penstock lists its connections"
                            .formatted(broker.id()));
                  }
                  return new ControlChannel(link).ask(request, reply);
                })
            .orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
    var _ =
        answer
            .handle((_, _) -> true)
            .thenCompose(_ -> connection)
            .thenAccept(BrokerConnection::close);
    return answer;
  }

  private CommandException silent(Node broker, Throwable cause) {
    return new CommandException(
        "broker %d did not answer within %d s; check that it is up and reachable"
            .formatted(broker.id(), timeout.toSeconds()),
        cause);
  }

  private static <R, T> List<T> rows(List<Answer<R>> answers, BiFunction<Node, R, Stream<T>> rows)
      throws ExecutionException {
    List<T> all = new ArrayList<>();
    for (Answer<R> answer : answers) {
      rows.apply(answer.broker(), answer.required()).forEach(all::add);
    }
    return all;
  }

  private static Row row(Node broker, ControlReply.Client client) {
    return new Row(
        broker.id(),
        client.transport(),
        client.principal(),
        client.clientId(),
        client.address(),
        client.queuePair() < 0 ? null : client.queuePair(),
        client.pinnedBytes(),
        TimeUnit.MILLISECONDS.toSeconds(client.ageMs()));
  }

  private static HolderRow row(Node broker, ControlReply.Holder holder) {
    return new HolderRow(
        broker.id(),
        holder.transport(),
        holder.principal(),
        holder.clientId(),
        holder.address(),
        holder.deletedBytes(),
        holder.connected());
  }

  private static AuditRow row(Node broker, ControlReply.Count count) {
    return new AuditRow(
        broker.id(), count.kind(), count.ledger(), count.kernel() < 0 ? null : count.kernel());
  }
}
