package io.penstock.rdma.verbs;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that tends every endpoint of the process, for as long as there is one. Removing a
 * soft-RoCE device waits for each open context, so an idle client would make it hang.
 */
final class Watchdog {
  private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);
  private static final Set<VerbsEndpoint> ENDPOINTS = ConcurrentHashMap.newKeySet();

  private static boolean running;

  private Watchdog() {}

  static synchronized void watch(VerbsEndpoint endpoint) {
    ENDPOINTS.add(endpoint);
    if (!running) {
      Thread thread = new Thread(Watchdog::run, "penstock-rdma-watchdog");
      thread.setDaemon(true);
      thread.start();
      running = true;
    }
  }

  private static void run() {
    while (keepRunning()) {
      LockSupport.parkNanos(VerbsHost.CHECK_PERIOD_NS);
      // Copied first: an endpoint opened after the devices are listed may be on a newer one.
      List<VerbsEndpoint> endpoints = List.copyOf(ENDPOINTS);
      try {
        List<String> deviceNames = NativeVerbs.load().deviceNames();
        for (VerbsEndpoint endpoint : endpoints) {
          if (!endpoint.tend(deviceNames)) {
            ENDPOINTS.remove(endpoint);
          }
        }
      } catch (RuntimeException | Error e) {
        LOG.warn("Cannot check the RDMA devices; trying again in a second", e);
      }
    }
  }

  private static synchronized boolean keepRunning() {
    running = !ENDPOINTS.isEmpty();
    return running;
  }
}
