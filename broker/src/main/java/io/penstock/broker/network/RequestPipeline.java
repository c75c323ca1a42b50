package io.penstock.broker.network;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.netty.buffer.ByteBufUtil;
import io.netty.channel.EventLoop;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes one connection's requests to their handlers, and sends the replies in order.
 *
 * <p>Clients rely on Kafka serving a connection's requests one at a time, so only a run of Produce
 * requests overlaps: the log keeps their order. Nothing starts while the client leaves earlier
 * replies unread. Control requests bypass the queue.
 */
final class RequestPipeline {
  private static final Logger LOG = LoggerFactory.getLogger(RequestPipeline.class);
  private static final int MAX_WAITING = 64;
  private static final int MAX_PRODUCES = 32;
  private static final int MAX_CONTROL_REQUESTS = 4096;
  // Several ordinary batches: enough to keep the log busy while replies travel.
  private static final int MAX_HELD_BYTES = 8 << 20;

  private record Call(
      RequestFrame frame, ParsedRequest request, CompletableFuture<? extends ApiMessage> reply) {}

  private record Throttled(long sinceNs, boolean expectsReply) {}

  private final ClientConnection connection;
  private final EventLoop eventLoop;
  private final Authenticator authenticator;
  private final Apis apis;
  private final ReplySender sender;
  private final RequestObserver observer;
  private final Throttle throttle;
  private final Runnable onProgress;
  private final ArrayDeque<RequestFrame> waiting = new ArrayDeque<>();
  private final ArrayDeque<Call> started = new ArrayDeque<>();
  private final Set<CompletableFuture<ByteBuffer>> controlCalls =
      Collections.newSetFromMap(new IdentityHashMap<>());
  private final MemoryBudget.Account account;
  private long heldBytes;
  private int wantedHeapBytes;

  /** The next request, if its client's quota holds it back. */
  private @Nullable Throttled throttled;

  /** {@code onProgress} runs on the event loop whenever {@link #advance} may have more to do. */
  RequestPipeline(
      ClientConnection connection,
      Authenticator authenticator,
      Apis apis,
      MemoryBudget.Account account,
      RequestObserver observer,
      Throttle.Factory throttles,
      Runnable onProgress) {
    this.connection = connection;
    this.eventLoop = connection.channel().eventLoop();
    this.authenticator = authenticator;
    this.apis = apis;
    this.account = account;
    this.sender = new ReplySender(connection, account, onProgress);
    this.observer = observer;
    this.throttle = throttles.create(connection, onProgress);
    this.onProgress = onProgress;
  }

  /** Whether the connection should go on reading, which is also how it notices a close. */
  boolean hasRoom() {
    return waiting.size() < MAX_WAITING && (waiting.isEmpty() || heldBytes < MAX_HELD_BYTES);
  }

  /** Whether a handler is still working for the client. */
  boolean isWorking() {
    return !started.isEmpty() || !controlCalls.isEmpty();
  }

  /** Whether every request so far has been answered. */
  boolean isEmpty() {
    return waiting.isEmpty() && !isWorking();
  }

  /**
   * Whether the connection is held up by the broker alone. Replies that it leaves unread are its
   * own doing, and so is a wait that it asked for, as in a Fetch.
   */
  boolean waitsForBroker(boolean lacksMemory) {
    return sender.unsent() == 0
        && (started.isEmpty() ? lacksMemory : started.element().request().key() == ApiKeys.PRODUCE);
  }

  /** Whether the next request cannot start until memory is freed. */
  boolean lacksMemory() {
    return wantedHeapBytes > 0;
  }

  /** For how long a quota has held the next request back. */
  long throttledNs(long nowNs) {
    return throttled == null ? 0 : nowNs - throttled.sinceNs();
  }

  /**
   * Whether the next request is a Produce that waits only for others, or for a quota. A client that
   * gives up on the reply to such a one sends it again, so that does not count.
   */
  boolean hasProduceWaiting() {
    return !waiting.isEmpty()
        && (throttled == null || !throttled.expectsReply())
        && waiting.element().apiKey() == ApiKeys.PRODUCE.id
        && (started.isEmpty() || started.getLast().request().key() == ApiKeys.PRODUCE);
  }

  void add(RequestFrame frame) {
    if (frame.apiKey() == ControlHandler.API_KEY && authenticator.principal().isPresent()) {
      startControl(frame);
    } else {
      heldBytes += frame.bytes().readableBytes();
      waiting.add(frame);
      // Records that came in time are taken, however long a quota holds them.
      if (frame.apiKey() == ApiKeys.PRODUCE.id) {
        requireUnexpiredLogin();
      }
    }
  }

  /** Sends the replies that are ready and starts the requests that may start. */
  void advance() {
    do {
      while (!started.isEmpty() && started.element().reply().isDone()) {
        finish(started.remove());
      }
      sender.flush();
    } while (startNext());
    if (sender.unsent() == 0 && authenticator.failure().isPresent()) {
      connection.close(authenticator.failure().get());
    }
  }

  /** Drops all waiting work. A Produce keeps its frame until the log has finished with it. */
  void close() {
    waiting.forEach(RequestFrame::release);
    waiting.clear();
    List.copyOf(controlCalls).forEach(call -> call.cancel(false));
    for (Call call = started.poll(); call != null; call = started.poll()) {
      if (call.request().key() != ApiKeys.PRODUCE) {
        call.reply().cancel(false);
      }
      Call dropped = call;
      var _ = call.reply().thenAccept(Reply::releaseSlices);
      whenDone(call.reply(), () -> release(dropped));
    }
  }

  private boolean startNext() {
    RequestFrame frame = waiting.peek();
    if (frame == null || !connection.isOpen() || !mayStart(frame)) {
      return false;
    }
    if (authenticator.expectsBareToken()) {
      heldBytes -= frame.bytes().readableBytes();
      exchangeBareToken(takeBytes(waiting.remove()));
      return true;
    }
    boolean oldest = started.isEmpty();
    // Behind other requests, one that lacked memory waits for theirs.
    if (lacksMemory() && !(oldest && account.admitsOldest(wantedHeapBytes, frame.apiKey()))) {
      return false;
    }
    ParsedRequest request = ParsedRequest.parse(frame.bytes().nioBuffer());
    if (authenticator.principal().isEmpty() && !isPartOfAuthentication(request.key())) {
      throw new InvalidRequestException(
          "it sent " + request.key().name + " before authenticating; check its security.protocol");
    }
    if (request.key() != ApiKeys.PRODUCE && !Apis.SASL.contains(request.key())) {
      requireUnexpiredLogin();
    }
    if (throttle.holds(request.clientId(), request.message().data())) {
      throttled =
          new Throttled(
              throttled == null ? System.nanoTime() : throttled.sinceNs(), request.expectsReply());
      wantedHeapBytes = 0;
      return false;
    }
    throttled = null;
    // Keeping the parsed request through the wait would be the very memory that is lacking.
    int heapBytes = request.heapBytes();
    boolean charged =
        oldest ? account.tryChargeOldest(heapBytes, frame.apiKey()) : account.tryCharge(heapBytes);
    wantedHeapBytes = charged ? 0 : heapBytes;
    if (lacksMemory()) {
      return false;
    }
    throttle.onStart(request.message().data(), frame.bytes().readableBytes());
    long startNs = System.nanoTime();
    Call call = new Call(waiting.remove(), request, call(request));
    started.add(call);
    if (call.reply().isDone()) {
      observer.onAnswered(request.key().name, System.nanoTime() - startNs);
    } else {
      whenDone(
          call.reply(),
          () -> {
            onProgress.run();
            observer.onAnswered(request.key().name, System.nanoTime() - startNs);
          });
    }
    return true;
  }

  private boolean mayStart(RequestFrame frame) {
    if (authenticator.failure().isPresent()) {
      return false;
    }
    if (started.isEmpty()) {
      return sender.unsent() == 0;
    }
    return frame.apiKey() == ApiKeys.PRODUCE.id
        && started.getLast().request().key() == ApiKeys.PRODUCE
        && started.size() + sender.unsent() < MAX_PRODUCES
        && heldBytes < MAX_HELD_BYTES;
  }

  /** An idle connection outlives its login, since Kafka's clients renew it only when they send. */
  private void requireUnexpiredLogin() {
    if (connection.isLoginExpired()) {
      throw new InvalidRequestException("its login has expired");
    }
  }

  private static boolean isPartOfAuthentication(ApiKeys key) {
    return key == ApiKeys.API_VERSIONS || Apis.SASL.contains(key);
  }

  private CompletableFuture<? extends ApiMessage> call(ParsedRequest request) {
    connection.onRequest(request);
    try {
      return switch (request.message().data()) {
        case SaslHandshakeRequestData sasl ->
            completedFuture(authenticator.handshake(sasl.mechanism(), request.version()));
        case SaslAuthenticateRequestData sasl ->
            authenticator
                .prepareFor(sasl.authBytes())
                .thenApplyAsync(_ -> authenticate(sasl.authBytes()), this::onEventLoop);
        case ApiMessage body ->
            apis.handle(
                request.key(),
                new Request<>(connection, request.version(), request.clientId(), body));
      };
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private void finish(Call call) {
    ParsedRequest request = call.request();
    try {
      ApiMessage body;
      try {
        body = call.reply().join();
      } catch (RuntimeException e) {
        Throwable failure = Errors.maybeUnwrapException(e);
        if (Errors.forException(failure) == Errors.UNKNOWN_SERVER_ERROR) {
          LOG.error("{} failed on {}", request.key().name, connection, failure);
        }
        body = request.errorReply(failure);
      }
      if (body != null) {
        observer.onResponse(request.key().name, body);
      }
      if (body != null && request.expectsReply()) {
        throttle.onReply(request.message().data(), body);
        sender.write(request, body);
      }
    } finally {
      heldBytes -= call.frame().bytes().readableBytes();
      release(call);
    }
  }

  private void release(Call call) {
    account.refund(call.request().heapBytes());
    call.frame().release();
  }

  private SaslAuthenticateResponseData authenticate(byte[] token) {
    var response = authenticator.authenticate(token);
    authenticator.principal().ifPresent(connection::authenticatedAs);
    connection.loggedInUntil(authenticator.loginEndNs());
    return response;
  }

  private void exchangeBareToken(byte[] token) {
    var response = authenticate(token);
    if (response.errorCode() == Errors.NONE.code()) {
      sender.write(ByteBuffer.wrap(response.authBytes()));
    }
  }

  private void startControl(RequestFrame frame) {
    // The content waits on the heap. Charged before the frame goes, an overdraft stays on record.
    int sizeBytes = frame.bytes().readableBytes();
    account.charge(sizeBytes);
    try {
      startControl(takeBytes(frame));
    } catch (RuntimeException | OutOfMemoryError e) {
      account.refund(sizeBytes);
      throw e;
    }
  }

  private void startControl(byte[] bytes) {
    requireUnexpiredLogin();
    if (controlCalls.size() + sender.unsent() >= MAX_CONTROL_REQUESTS) {
      throw new InvalidRequestException("it has too many control requests outstanding");
    }
    ByteBuffer frame = ByteBuffer.wrap(bytes);
    RequestHeaderData header;
    try {
      header = new RequestHeaderData(new ByteBufferAccessor(frame), (short) 1);
    } catch (RuntimeException e) {
      throw new InvalidRequestException("a control request has a malformed header", e);
    }
    String clientId = requireNonNullElse(header.clientId(), "");
    connection.identifiedAs(clientId);
    CompletableFuture<ByteBuffer> call;
    try {
      call = apis.handleControl(connection, header.requestApiVersion(), clientId, frame.slice());
    } catch (RuntimeException e) {
      throw new InvalidRequestException("a control request was refused: " + e, e);
    }
    controlCalls.add(call);
    int sizeBytes = bytes.length;
    whenDone(
        call,
        () -> {
          account.refund(sizeBytes);
          finishControl(header.correlationId(), call);
        });
  }

  @SuppressWarnings("CollectionUndefinedEquality") // The set compares by identity.
  private void finishControl(int correlationId, CompletableFuture<ByteBuffer> call) {
    controlCalls.remove(call);
    try {
      sender.write(ByteBuffer.allocate(Integer.BYTES).putInt(0, correlationId), call.join());
      sender.flush();
    } catch (RuntimeException e) {
      connection.close("a control request failed: " + Errors.maybeUnwrapException(e));
    }
  }

  private void whenDone(CompletableFuture<?> future, Runnable action) {
    var _ = future.whenComplete((_, _) -> onEventLoop(action));
  }

  private void onEventLoop(Runnable action) {
    // Work can outlast the server, and its frame must still be freed.
    if (eventLoop.inEventLoop() || eventLoop.isTerminated()) {
      action.run();
    } else {
      eventLoop.execute(action);
    }
  }

  private static byte[] takeBytes(RequestFrame frame) {
    try {
      return ByteBufUtil.getBytes(frame.bytes());
    } finally {
      frame.release();
    }
  }
}
