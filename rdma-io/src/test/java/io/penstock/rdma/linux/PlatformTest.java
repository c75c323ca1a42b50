package io.penstock.rdma.linux;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.rdma.TransportException;
import org.junit.jupiter.api.Test;

class PlatformTest {
  @Test
  void anotherPlatformIsToldWhyItHasNoTransport() {
    assertThatThrownBy(() -> Platform.require("Mac OS X", "aarch64"))
        .isInstanceOf(TransportException.class)
        .hasMessageContaining("this is Mac OS X on aarch64");
    assertThatThrownBy(() -> Platform.require("Linux", "s390x")).hasMessageContaining("s390x");
  }
}
