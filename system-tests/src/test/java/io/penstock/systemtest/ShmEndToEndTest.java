package io.penstock.systemtest;

import io.penstock.client.Transport;

class ShmEndToEndTest extends EndToEndScenarios {
  ShmEndToEndTest() {
    super(Transport.SHM);
  }
}
