package io.penstock.systemtest.contract;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import io.penstock.client.PenstockShareConsumer;
import io.penstock.client.Transport;
import java.util.Map;

/** Penstock's own producer and consumers. */
final class PenstockClients {
  private PenstockClients() {}

  /** A transport that is named never falls back, so a test that passes has used it. */
  static Clients on(Transport transport) {
    return new Clients(
        PenstockProducer::new,
        PenstockConsumer::new,
        PenstockShareConsumer::new,
        Map.of("penstock.transport", transport.toString()));
  }
}
