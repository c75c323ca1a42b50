package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.Socket;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.grpc.GrpcTlsConfig;
import org.apache.ratis.grpc.GrpcUtil;
import org.apache.ratis.thirdparty.io.grpc.CallOptions;
import org.apache.ratis.thirdparty.io.grpc.ManagedChannel;
import org.apache.ratis.thirdparty.io.grpc.MethodDescriptor;
import org.apache.ratis.thirdparty.io.grpc.ServerServiceDefinition;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.netty.NettyChannelBuilder;
import org.apache.ratis.thirdparty.io.grpc.stub.ClientCalls;
import org.apache.ratis.thirdparty.io.grpc.stub.ServerCallStreamObserver;
import org.apache.ratis.thirdparty.io.grpc.stub.ServerCalls;
import org.apache.ratis.thirdparty.io.grpc.stub.StreamObserver;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.SslContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries {@link PeerCall}s as one more gRPC method on Ratis's port, so that a broker has one
 * metadata port and one TLS set-up. Ratis's own client would hide the failures that we need to see.
 */
final class PeerPort implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PeerPort.class);
  private static final String SERVICE = "penstock.Quorum";
  private static final int MAX_REPLY_BYTES = 256 << 20;
  private static final MethodDescriptor<byte[], byte[]> METHOD =
      MethodDescriptor.newBuilder(new Bytes(), new Bytes())
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName(MethodDescriptor.generateFullMethodName(SERVICE, "Call"))
          .build();

  private final @Nullable GrpcTlsConfig tls;
  private final @Nullable PeerGate gate;
  private final @Nullable SslContext clientTls;
  private final Map<HostPort, ManagedChannel> channels = new HashMap<>();
  private final Set<HostPort> refusers = ConcurrentHashMap.newKeySet();
  private boolean closed;

  PeerPort(@Nullable QuorumTls tls) {
    this.tls = tls == null ? null : tls.toRatis();
    this.gate = tls == null ? null : new PeerGate(tls);
    this.clientTls = this.tls == null ? null : GrpcUtil.buildSslContextForClient(this.tls);
  }

  /** Makes the Ratis server that is built with these parameters answer calls too. */
  void serve(
      Parameters parameters,
      BooleanSupplier logOpen,
      LongConsumer onLeaderTerm,
      Function<byte[], CompletableFuture<PeerReply>> handler) {
    ServerCalls.UnaryMethod<byte[], byte[]> method =
        (request, observer) -> {
          // With a handler set, answering a caller that has given up is not an error.
          ((ServerCallStreamObserver<byte[]>) observer).setOnCancelHandler(() -> {});
          var _ =
              handler
                  .apply(request)
                  .thenAccept(
                      reply -> {
                        observer.onNext(CallFormats.REPLY.encode(reply));
                        observer.onCompleted();
                      });
        };
    ServerServiceDefinition service =
        ServerServiceDefinition.builder(SERVICE)
            .addMethod(METHOD, ServerCalls.asyncUnaryCall(method))
            .build();
    GrpcConfigKeys.Server.setServicesCustomizer(
        parameters,
        (builder, _) -> {
          builder.addService(service).intercept(new RaftGate(SERVICE, logOpen, onLeaderTerm));
          if (tls != null) {
            builder.sslContext(new FullHandshakes(GrpcUtil.buildSslContextForServer(tls)));
          }
          return gate == null ? builder : builder.intercept(gate);
        });
    if (tls != null) {
      GrpcConfigKeys.TLS.setConf(parameters, tls);
    }
  }

  CompletableFuture<PeerReply> call(HostPort address, byte[] request, long timeoutNs) {
    ManagedChannel channel = channel(address);
    if (channel == null) {
      return CompletableFuture.failedFuture(CallFailures.stopping());
    }
    CompletableFuture<byte[]> reply = new CompletableFuture<>();
    CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(timeoutNs, TimeUnit.NANOSECONDS);
    ClientCalls.asyncUnaryCall(
        channel.newCall(METHOD, options),
        request,
        new StreamObserver<>() {
          @Override
          public void onNext(byte[] value) {
            reply.complete(value);
          }

          @Override
          public void onError(Throwable failure) {
            // A kept channel backs off for up to two minutes, and TCP longer still after a
            // partition.
            Status.Code code = Status.fromThrowable(failure).getCode();
            if (code == Status.Code.UNAVAILABLE || code == Status.Code.DEADLINE_EXCEEDED) {
              discard(address, channel);
            }
            if (code == Status.Code.PERMISSION_DENIED && refusers.add(address)) {
              LOG.warn("{} refuses this broker: {}", address, failure.getMessage());
            }
            reply.completeExceptionally(
                new IOException(
                    "No answer from " + address + ": " + failure.getMessage(), failure));
          }

          @Override
          public void onCompleted() {}
        });
    return reply.thenApply(CallFormats.REPLY::decode);
  }

  /** Completes with whether the address refuses a connection. See {@link Lifelines}. */
  static CompletableFuture<Boolean> isRefused(HostPort address, long timeoutNs) {
    return CompletableFuture.supplyAsync(
        () -> {
          try (Socket socket = new Socket()) {
            socket.connect(
                address.resolve(), (int) Math.max(1, TimeUnit.NANOSECONDS.toMillis(timeoutNs)));
            return false;
          } catch (IOException e) {
            return e instanceof ConnectException;
          }
        },
        Thread.ofPlatform().daemon().name("penstock-probe")::start);
  }

  @Override
  public void close() {
    List<ManagedChannel> open;
    synchronized (this) {
      closed = true;
      open = List.copyOf(channels.values());
      channels.clear();
    }
    open.forEach(ManagedChannel::shutdownNow);
  }

  private synchronized @Nullable ManagedChannel channel(HostPort address) {
    return closed ? null : channels.computeIfAbsent(address, this::connect);
  }

  /** A new channel, which the caller shuts down. It stays connected however long it is idle. */
  ManagedChannel connect(HostPort address) {
    NettyChannelBuilder builder =
        NettyChannelBuilder.forAddress(address.host(), address.port())
            .proxyDetector(_ -> null)
            .disableRetry()
            .idleTimeout(Long.MAX_VALUE, TimeUnit.DAYS)
            .maxInboundMessageSize(MAX_REPLY_BYTES);
    return (clientTls == null ? builder.usePlaintext() : builder.sslContext(clientTls)).build();
  }

  private void discard(HostPort address, ManagedChannel channel) {
    synchronized (this) {
      channels.remove(address, channel);
    }
    channel.shutdown();
  }

  private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] value) {
      return new ByteArrayInputStream(value);
    }

    @Override
    public byte[] parse(InputStream stream) {
      try {
        return stream.readAllBytes();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
