package io.penstock.broker.raft;

import java.net.InetAddress;
import java.util.List;
import java.util.function.BiPredicate;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManager;
import org.apache.ratis.grpc.GrpcTlsConfig;

/**
 * Mutual TLS for the metadata port: what a broker presents, and whom it accepts.
 *
 * @param protocols the TLS versions allowed; empty for the default
 * @param cipherSuites the cipher suites allowed; empty for the default
 * @param isBroker whether a peer with a trusted certificate may act as a broker, as of now
 */
public record QuorumTls(
    KeyManager keyManager,
    TrustManager trustManager,
    List<String> protocols,
    List<String> cipherSuites,
    BiPredicate<SSLSession, InetAddress> isBroker) {

  GrpcTlsConfig toRatis() {
    GrpcTlsConfig.Builder builder =
        GrpcTlsConfig.newBuilder()
            .setKeyManager(keyManager)
            .setTrustManager(trustManager)
            .setMutualTls(true);
    if (!protocols.isEmpty()) {
      builder.setProtocols(protocols);
    }
    if (!cipherSuites.isEmpty()) {
      builder.setCipherSuites(cipherSuites);
    }
    return builder.build();
  }
}
