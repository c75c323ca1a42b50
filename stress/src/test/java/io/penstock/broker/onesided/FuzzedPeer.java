package io.penstock.broker.onesided;

import io.penstock.broker.network.Connection;
import io.penstock.broker.quota.Allowance;
import io.penstock.broker.quota.ClientQuotas;
import io.penstock.broker.quota.Quota;
import io.penstock.rdma.Intake;
import java.lang.reflect.Proxy;
import java.util.Map;

/** The client of a ring or a desk: how much it has published, and why the broker hung up. */
final class FuzzedPeer implements Intake {
  static final Allowance UNLIMITED = new ClientQuotas(Map::of).allowance(Quota.PRODUCE, "", "");

  volatile long publishedBytes;
  volatile String complaint;

  final Connection connection =
      (Connection)
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {Connection.class},
              (_, method, arguments) -> {
                if (method.getName().equals("close")) {
                  complaint = (String) arguments[0];
                }
                return null;
              });

  @Override
  public byte[] grant() {
    throw new UnsupportedOperationException();
  }

  @Override
  public long poll() {
    return publishedBytes;
  }

  @Override
  public long sleep() {
    return publishedBytes;
  }

  @Override
  public void close() {}
}
