package io.penstock.rdma.verbs;

import io.penstock.rdma.Domain;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.linux.EventLoop;
import io.penstock.rdma.linux.EventLoop.Registration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** A host's use of one device context, from opening to closing. It routes the device's events. */
final class HostDevice {
  private static final int EVENTS_PER_TURN = 64;

  private final Inventory inventory;
  private final EventLoop loop;
  private final Consumer<String> onLoss;
  private final Inventory.Entry channel;
  private final Set<VerbsDomain> domains = new LinkedHashSet<>();
  // By completion queue; an endpoint stays here until it has drained.
  private final Map<Long, VerbsHostEndpoint> endpoints = new LinkedHashMap<>();
  private final List<Registration> watches = new ArrayList<>();
  private boolean closing;

  private HostDevice(Inventory inventory, EventLoop loop, Consumer<String> onLoss) {
    this.inventory = inventory;
    this.loop = loop;
    this.onLoss = onLoss;
    this.channel = inventory.createChannel();
  }

  /** Takes over {@code inventory}, and closes it on failure. */
  static HostDevice open(Inventory inventory, EventLoop loop, Consumer<String> onLoss) {
    HostDevice device = null;
    try {
      device = new HostDevice(inventory, loop, onLoss);
      DeviceContext context = inventory.context();
      device.watch(context.channelDescriptor(device.channel.handle()), device::onCompletions);
      device.watch(context.asyncDescriptor(), device::onAsyncEvent);
      return device;
    } catch (TransportException e) {
      if (device != null) {
        device.close();
      }
      inventory.close();
      throw e;
    }
  }

  private void watch(int descriptor, Runnable handler) {
    watches.add(loop.watch(descriptor, EventLoop.READABLE, _ -> handler.run()));
  }

  private void onCompletions() {
    for (int i = 0; i < EVENTS_PER_TURN && !closing; i++) {
      long completionQueue = inventory.context().takeEvent(channel.handle());
      if (completionQueue == 0) {
        return;
      }
      VerbsHostEndpoint endpoint = endpoints.get(completionQueue);
      if (endpoint != null) {
        endpoint.onCompletions();
      }
    }
  }

  /** An event about a queue pair needs nothing here: its flushed receives tell its endpoint. */
  private void onAsyncEvent() {
    int type = inventory.context().takeAsyncEvent();
    String name = inventory.port().device().name();
    if (type == Ibv.EVENT_DEVICE_FATAL) {
      onLoss.accept(name + " failed or was removed");
    } else if (type >= 0 && !portIsUnchanged()) {
      onLoss.accept(name + " went down, or its address changed");
    }
  }

  private boolean portIsUnchanged() {
    try {
      return inventory.context().ports().contains(inventory.port());
    } catch (TransportException e) {
      return false;
    }
  }

  Inventory inventory() {
    return inventory;
  }

  EventLoop loop() {
    return loop;
  }

  Inventory.Entry channel() {
    return channel;
  }

  /** The most that peers can be allowed on this device. */
  int remoteWriteFlags() {
    return Ibv.ACCESS_LOCAL_WRITE
        | Ibv.ACCESS_REMOTE_READ
        | Ibv.ACCESS_REMOTE_WRITE
        | (inventory.port().device().atomics() ? Ibv.ACCESS_REMOTE_ATOMIC : 0);
  }

  boolean isClosing() {
    return closing;
  }

  Domain newDomain() {
    VerbsDomain domain = new VerbsDomain(this, inventory.createDomain());
    domains.add(domain);
    return domain;
  }

  void forget(VerbsDomain domain) {
    domains.remove(domain);
  }

  void route(long completionQueue, VerbsHostEndpoint endpoint) {
    endpoints.put(completionQueue, endpoint);
  }

  void unroute(long completionQueue, VerbsHostEndpoint endpoint) {
    endpoints.remove(completionQueue, endpoint);
  }

  /** Closes everything, telling each endpoint's listener why. */
  void fail(TransportException cause) {
    closing = true;
    try {
      List.copyOf(domains).forEach(domain -> domain.failEndpoints(cause));
    } finally {
      close();
    }
  }

  /** Closes everything. No drain is waited for: the device may be gone. */
  void close() {
    closing = true;
    watches.forEach(Registration::cancel);
    List.copyOf(domains).forEach(Domain::close);
    List.copyOf(endpoints.values()).forEach(VerbsHostEndpoint::release);
    inventory.close();
  }
}
