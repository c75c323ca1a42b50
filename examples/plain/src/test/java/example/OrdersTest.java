package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.penstock.junit.PenstockExtension;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class OrdersTest {
  @RegisterExtension
  static final PenstockExtension penstock = new PenstockExtension().withTopic("orders", 3);

  @Test
  void everyOrderIsReceived() {
    Orders.send(penstock.bootstrapServers(), 100);

    assertEquals(100, Orders.receive(penstock.bootstrapServers(), 100));
  }
}
