package io.penstock.broker.raft;

import java.net.InetSocketAddress;
import javax.net.ssl.SSLSession;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import org.apache.ratis.thirdparty.io.grpc.Grpc;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;
import org.apache.ratis.thirdparty.io.grpc.Status;

/** Keeps everyone but brokers from every service on the metadata port, Ratis's own included. */
record PeerGate(QuorumTls tls) implements ServerInterceptor {
  private static final Status REFUSED =
      Status.PERMISSION_DENIED.withDescription(
          "The certificate is not a broker's; add its principal to super.users on every broker");

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    if (!admits(call)) {
      call.close(REFUSED, new Metadata());
      return new ServerCall.Listener<>() {};
    }
    return new SimpleForwardingServerCallListener<>(next.startCall(call, headers)) {
      @Override
      public void onMessage(Q message) {
        // A leader's stream of entries can outlast the ACL that admitted it.
        if (admits(call)) {
          super.onMessage(message);
        }
      }
    };
  }

  private boolean admits(ServerCall<?, ?> call) {
    SSLSession session = call.getAttributes().get(Grpc.TRANSPORT_ATTR_SSL_SESSION);
    return session != null
        && call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR)
            instanceof InetSocketAddress remote
        && tls.isBroker().test(session, remote.getAddress());
  }
}
