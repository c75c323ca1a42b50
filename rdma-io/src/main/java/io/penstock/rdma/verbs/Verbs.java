package io.penstock.rdma.verbs;

import io.penstock.rdma.linux.IpNetwork;
import java.util.List;

/** The verbs library, as a seam that tests can fill with a double. Safe for any thread. */
interface Verbs {
  /** The devices that exist now. */
  List<String> deviceNames();

  DeviceContext open(String deviceName);

  /** The links and routes under the devices. */
  IpNetwork network();
}
