package io.penstock.broker.raft;

import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;
import org.apache.ratis.thirdparty.io.grpc.Status;

/**
 * Keeps Raft's messages from Ratis while the log is opening or closing. The port is open for longer
 * than the log, and Ratis reports each message that comes too early or too late as an error.
 *
 * @param onLeaderTerm is told the term of each message from a leader, before Ratis sees it
 */
record RaftGate(String exemptService, BooleanSupplier logOpen, LongConsumer onLeaderTerm)
    implements ServerInterceptor {
  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    if (exemptService.equals(call.getMethodDescriptor().getServiceName())) {
      return next.startCall(call, headers);
    }
    if (!logOpen.getAsBoolean()) {
      call.close(
          Status.UNAVAILABLE.withDescription("The metadata log is not open"), new Metadata());
      return new ServerCall.Listener<>() {};
    }
    return new SimpleForwardingServerCallListener<>(next.startCall(call, headers)) {
      @Override
      public void onMessage(Q message) {
        if (message instanceof AppendEntriesRequestProto append) {
          onLeaderTerm.accept(append.getLeaderTerm());
        } else if (message instanceof InstallSnapshotRequestProto snapshot) {
          onLeaderTerm.accept(snapshot.getLeaderTerm());
        }
        // Raft copes with lost messages.
        if (logOpen.getAsBoolean()) {
          super.onMessage(message);
        }
      }
    };
  }
}
