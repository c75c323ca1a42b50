package io.penstock.broker.raft;

import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLEngine;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.DelegatingSslContext;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.OpenSslServerSessionContext;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.SslContext;

/**
 * The metadata port's TLS, under which no session is resumed. Resuming checks no certificate, so a
 * peer could go on connecting after its issuer had left the trust store.
 */
final class FullHandshakes extends DelegatingSslContext {
  private final AtomicLong engines = new AtomicLong();

  FullHandshakes(SslContext server) {
    super(server);
    sessionContext().setSessionTimeout(1); // The nearest to none that the JDK's TLS offers.
  }

  /**
   * OpenSSL resumes a session only under the id that it began with. The next engine gets another.
   */
  @Override
  protected void initEngine(SSLEngine engine) {
    if (sessionContext() instanceof OpenSslServerSessionContext sessions) {
      sessions.setSessionIdContext(
          ByteBuffer.allocate(Long.BYTES).putLong(engines.incrementAndGet()).array());
    }
  }
}
