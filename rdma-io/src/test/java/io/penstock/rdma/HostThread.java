package io.penstock.rdma;

import java.net.InetAddress;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** Runs a host on a thread of its own, as a broker does, and records what its listeners hear. */
public final class HostThread implements AutoCloseable, Host.Listener {
  public final List<TransportException> resets = new CopyOnWriteArrayList<>();
  public final AtomicInteger returns = new AtomicInteger();
  public final Host host;

  private final Poller poller = Poller.open();
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final CompletableFuture<Void> polling;
  private volatile boolean running = true;

  /** What one endpoint's listener heard. */
  public static final class Heard implements HostEndpoint.Listener {
    public final AtomicInteger doorbells = new AtomicInteger();
    public final List<TransportException> failures = new CopyOnWriteArrayList<>();

    @Override
    public void onDoorbell() {
      doorbells.incrementAndGet();
    }

    @Override
    public void onFailure(TransportException cause) {
      failures.add(cause);
    }
  }

  public HostThread(Fabric transport, InetAddress address) {
    host = Host.open(transport, address, poller, this);
    polling = CompletableFuture.runAsync(this::poll, task -> new Thread(task, "host").start());
  }

  private void poll() {
    while (running) {
      poller.poll(Long.MAX_VALUE);
      for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
        task.run();
      }
    }
  }

  /** Starts work on the host's thread. */
  public <T> CompletableFuture<T> submit(Supplier<T> work) {
    CompletableFuture<T> result = CompletableFuture.supplyAsync(work, tasks::add);
    poller.wake();
    return result;
  }

  /** Does work on the host's thread, and returns or throws what it does. */
  public <T> T call(Supplier<T> work) {
    CompletableFuture<T> result = submit(work);
    try {
      CompletableFuture.anyOf(result, polling).join();
      return result.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  public void run(Runnable work) {
    call(
        () -> {
          work.run();
          return work;
        });
  }

  @Override
  public void onReset(TransportException cause) {
    resets.add(cause);
  }

  @Override
  public void onAvailable() {
    returns.incrementAndGet();
  }

  @Override
  public void close() {
    running = false;
    poller.wake();
    polling.join();
    host.close();
    poller.close();
  }
}
