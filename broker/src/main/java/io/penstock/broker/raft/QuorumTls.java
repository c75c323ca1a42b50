package io.penstock.broker.raft;

import javax.net.ssl.KeyManager;
import javax.net.ssl.TrustManager;
import org.apache.ratis.grpc.GrpcTlsConfig;

/** Mutual TLS for the metadata port: what a broker presents, and whom it accepts. */
public record QuorumTls(KeyManager keyManager, TrustManager trustManager) {
  GrpcTlsConfig toRatis() {
    return new GrpcTlsConfig(keyManager, trustManager, /* mTlsEnabled= */ true);
  }
}
