package io.penstock.broker.network;

import io.netty.channel.Channel;
import io.penstock.protocol.control.ControlCodec;
import io.penstock.protocol.control.ControlCodec.Explanation;
import io.penstock.protocol.control.PassedOver;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.types.RawTaggedField;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A {@link Connection} on a Netty channel. */
final class ClientConnection implements Connection {
  private static final Logger LOG = LoggerFactory.getLogger(ClientConnection.class);
  private static final AtomicLong NEXT_ID = new AtomicLong(1);
  private static final int MAX_REASON_CHARS = 400;
  private static final int MAX_SOFTWARE_CHARS = 100;

  private final long id = NEXT_ID.getAndIncrement();
  private final Channel channel;
  private final Listener listener;
  private final InetSocketAddress localAddress;
  private final InetSocketAddress remoteAddress;
  private final long startNs = System.nanoTime();
  private volatile KafkaPrincipal principal = KafkaPrincipal.ANONYMOUS;
  private volatile OptionalLong loginEndNs = OptionalLong.empty();
  private volatile String clientId = "";
  private volatile String software = "";
  private volatile boolean carriesRecords;
  private volatile List<PassedOver> passedOver = List.of();

  ClientConnection(
      Channel channel,
      Listener listener,
      InetSocketAddress localAddress,
      InetSocketAddress remoteAddress) {
    this.channel = channel;
    this.listener = listener;
    this.localAddress = localAddress;
    this.remoteAddress = remoteAddress;
  }

  Channel channel() {
    return channel;
  }

  boolean isEncrypted() {
    return listener.usesTls();
  }

  void identifiedAs(String latestClientId) {
    clientId = latestClientId;
  }

  /** Notes what a request shows of its client, for {@link #describe}. */
  void onRequest(ParsedRequest request) {
    identifiedAs(request.clientId());
    ApiKeys key = request.key();
    if (request.message().data() instanceof ApiVersionsRequestData introduction) {
      introducedBy(introduction);
    } else if (!carriesRecords) {
      carriesRecords = key == ApiKeys.PRODUCE || key == ApiKeys.FETCH || key == ApiKeys.SHARE_FETCH;
    }
  }

  private void introducedBy(ApiVersionsRequestData request) {
    String name = (request.clientSoftwareName() + " " + request.clientSoftwareVersion()).strip();
    software = name.substring(0, Math.min(name.length(), MAX_SOFTWARE_CHARS));
    for (RawTaggedField field : request.unknownTaggedFields()) {
      if (field.tag() == ControlHandler.API_VERSIONS_TAG && field.size() <= Explanation.MAX_BYTES) {
        try {
          passedOver = ControlCodec.decodeExplanation(field.data()).passedOver();
        } catch (InvalidRequestException _) {
          // Another client may have its own use for the tag.
        }
      }
    }
  }

  OpenConnection describe() {
    long ageMs = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNs);
    return new OpenConnection(this, clientId, ageMs, software, carriesRecords, passedOver);
  }

  void authenticatedAs(KafkaPrincipal authenticated) {
    principal = authenticated;
  }

  void loggedInUntil(OptionalLong endNs) {
    loginEndNs = endNs;
  }

  boolean isLoginExpired() {
    OptionalLong endNs = loginEndNs;
    return endNs.isPresent() && System.nanoTime() - endNs.getAsLong() >= 0;
  }

  @Override
  public OptionalLong loginEndNs() {
    return loginEndNs;
  }

  @Override
  public long id() {
    return id;
  }

  @Override
  public KafkaPrincipal principal() {
    return principal;
  }

  @Override
  public String listenerName() {
    return listener.name();
  }

  @Override
  public SecurityProtocol securityProtocol() {
    return listener.protocol();
  }

  @Override
  public InetSocketAddress localAddress() {
    return localAddress;
  }

  @Override
  public InetSocketAddress remoteAddress() {
    return remoteAddress;
  }

  @Override
  public ScheduledExecutorService eventLoop() {
    return channel.eventLoop();
  }

  @Override
  public boolean isOpen() {
    return channel.isOpen();
  }

  @Override
  public boolean isBackedUp() {
    return !channel.isWritable();
  }

  @Override
  public void onClose(Runnable closeListener) {
    // The event loop of a closed connection may have ended with the server.
    if (channel.closeFuture().isDone()) {
      closeListener.run();
    } else {
      channel.closeFuture().addListener(_ -> closeListener.run());
    }
  }

  @Override
  public void close(String reason) {
    if (channel.isOpen()) {
      LOG.info("Closing {}: {}", this, printable(reason));
      closeQuietly();
    }
  }

  @Override
  public void closeQuietly() {
    var _ = channel.close();
  }

  @Override
  public String toString() {
    return "connection " + id + " from " + remoteAddress;
  }

  /** Reasons quote clients, who must not be able to forge a line of the log. */
  private static String printable(String text) {
    String start = text.substring(0, Math.min(text.length(), MAX_REASON_CHARS));
    return start.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?");
  }
}
