package io.penstock.systemtest.onesided;

import io.penstock.client.Transport;

class ShmLogTest extends OneSidedLog {
  ShmLogTest() {
    super(Transport.SHM);
  }
}
