package io.penstock.broker.onesided;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.config.Settings;
import io.penstock.broker.group.MemberCommits;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.ControlHandler;
import io.penstock.broker.network.ErrorCounts;
import io.penstock.broker.network.OpenConnection;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.quota.ClientQuotas;
import io.penstock.broker.security.Authorizer;
import io.penstock.broker.share.Seats;
import io.penstock.protocol.control.ControlCodec;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlReply.Refused;
import io.penstock.protocol.control.ControlRequest;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.Poller;
import io.penstock.rdma.TransportException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves the control messages of {@code shm} and {@code rdma}. */
public final class OneSidedService implements ControlHandler, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(OneSidedService.class);

  /** The rest of the broker. */
  public record Dependencies(
      Settings settings,
      MetadataView metadata,
      Partitions partitions,
      MemberCommits commits,
      Seats seats,
      Authorizer authorizer,
      ClientQuotas quotas,
      Supplier<List<OpenConnection>> connections) {}

  /** Null on a platform that has neither transport. */
  private final @Nullable ControlDispatcher dispatcher;

  private final String whyUnavailable;
  private final Setbacks setbacks;
  private final LongAdder requests = new LongAdder();

  private OneSidedService(
      @Nullable ControlDispatcher dispatcher, String whyUnavailable, Setbacks setbacks) {
    this.dispatcher = dispatcher;
    this.whyUnavailable = whyUnavailable;
    this.setbacks = setbacks;
  }

  /** Starts the service. Close it before the partitions and the group coordinator. */
  public static OneSidedService start(Dependencies broker) {
    broker.settings().get(OneSidedSettings.SHM_SOCKET_DIR).ifPresent(Hosts::checkSocketFolder);
    var setbacks = new Setbacks();
    try {
      return new OneSidedService(
          ControlDispatcher.start(broker, Poller.open(), setbacks), "", setbacks);
    } catch (TransportException e) {
      LOG.info("Offering tcp alone: {}", e.getMessage());
      return new OneSidedService(null, "on the broker, " + e.getMessage(), setbacks);
    }
  }

  /** How many control requests have arrived, heartbeats included. */
  public long requestCount() {
    return requests.sum();
  }

  /** How many sessions are open on a transport. */
  public long sessionCount(Fabric transport) {
    return dispatcher == null ? 0 : dispatcher.sessionCount(transport);
  }

  /** The clients that keep deleted segments on disk. */
  public List<ControlReply.Holder> holders() {
    return dispatcher == null ? List.of() : dispatcher.holders();
  }

  /** How often clients have met a setback. */
  public long count(Setback setback) {
    return setbacks.count(setback);
  }

  /** Kafka's errors in the answers to control requests, and to the frames of rings. */
  public ErrorCounts errors() {
    return setbacks.errors();
  }

  /** The oldest and the newest version of the control messages that this broker speaks. */
  @Override
  public byte[] advertisement(Connection connection) {
    return new byte[] {ControlCodec.VERSION, ControlCodec.VERSION};
  }

  @Override
  public CompletableFuture<ByteBuffer> handle(
      Connection connection, short version, String clientId, ByteBuffer body) {
    if (version != ControlCodec.VERSION) {
      throw new UnsupportedVersionException("Unknown control version " + version);
    }
    requests.increment();
    ControlRequest request = ControlCodec.decodeRequest(body);
    CompletableFuture<ControlReply> reply =
        dispatcher == null
            ? completedFuture(new Refused(Refused.NOT_OFFERED, whyUnavailable))
            : dispatcher.dispatch(connection, clientId, request);
    return reply.exceptionally(TransportRefusal::toReply).thenApply(done -> encode(request, done));
  }

  private ByteBuffer encode(ControlRequest request, ControlReply reply) {
    setbacks.addIfRefusal(request, reply);
    return ControlCodec.encode(reply);
  }

  /** Ends every session. */
  @Override
  public void close() {
    if (dispatcher != null) {
      dispatcher.close();
    }
  }
}
