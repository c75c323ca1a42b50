package io.penstock.rdma.verbs;

import io.penstock.rdma.Domain;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.linux.Reactor;
import io.penstock.rdma.linux.Reactor.Registration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** A host's use of one device context, from opening to closing. It hears the device's events. */
final class HostDevice {

  private final Inventory inventory;
  private final LocalPort local;
  private final Reactor loop;
  private final Consumer<String> onLoss;
  private final Set<VerbsDomain> domains = new LinkedHashSet<>();
  // An endpoint stays here until it has drained.
  private final Set<VerbsHostEndpoint> endpoints = new LinkedHashSet<>();
  private Registration asyncEvents = Registration.NONE;
  private boolean closing;

  private HostDevice(Inventory inventory, LocalPort local, Reactor loop, Consumer<String> onLoss) {
    this.inventory = inventory;
    this.local = local;
    this.loop = loop;
    this.onLoss = onLoss;
  }

  /** Takes over {@code inventory}, and closes it on failure. */
  static HostDevice open(
      Inventory inventory, LocalPort local, Reactor loop, Consumer<String> onLoss) {
    try {
      var device = new HostDevice(inventory, local, loop, onLoss);
      device.asyncEvents =
          loop.watch(
              inventory.context().asyncDescriptor(),
              Reactor.READABLE,
              events -> device.onAsyncEvent());
      return device;
    } catch (TransportException e) {
      inventory.close();
      throw e;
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

  LocalPort local() {
    return local;
  }

  Reactor loop() {
    return loop;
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

  void add(VerbsHostEndpoint endpoint) {
    endpoints.add(endpoint);
  }

  void forget(VerbsHostEndpoint endpoint) {
    endpoints.remove(endpoint);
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
    asyncEvents.cancel();
    List.copyOf(domains).forEach(Domain::close);
    List.copyOf(endpoints).forEach(VerbsHostEndpoint::release);
    inventory.close();
  }
}
