package io.penstock.systemtest.resources;

import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;
import org.junit.jupiter.api.Tag;

@RdmaTest
@Tag("long") // On an emulated processor, logins must last many seconds.
class RdmaLoginsTest extends LoginScenarios {
  RdmaLoginsTest() {
    super(Transport.RDMA, 10);
  }
}
