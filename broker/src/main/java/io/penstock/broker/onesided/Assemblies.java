package io.penstock.broker.onesided;

import io.penstock.broker.network.NetworkSettings;
import io.penstock.broker.network.StallWatch;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the memory in which batches larger than their rings are put together. Rings get it in the
 * order they asked. One that waits is not read, so it fills up and holds its writer back. Data
 * agent only.
 */
final class Assemblies {
  private final long limitBytes;
  private final SequencedSet<Assembly> waiting = new LinkedHashSet<>();
  private final Set<Assembly> holding = new HashSet<>();
  private final StallWatch watch = new StallWatch();
  private long usedBytes;

  Assemblies(long limitBytes) {
    this.limitBytes = limitBytes;
  }

  /** Makes a ring's assembly; {@code evict} closes its connection for a reason. Any thread. */
  Assembly open(Consumer<String> evict) {
    return new Assembly(evict);
  }

  /** Closes the connections that have stalled in the middle of a batch, if any ring waits. */
  void evictStalled(long nowNs) {
    if (!waiting.isEmpty() && watch.tick(nowNs)) {
      List.copyOf(holding).forEach(Assembly::evictIfStalled);
    }
  }

  /** One ring's place for one batch at a time. */
  final class Assembly {
    private final Consumer<String> evict;
    private final StallWatch.Pace pace = new StallWatch.Pace();
    private @Nullable ByteBuffer buffer;

    private Assembly(Consumer<String> evict) {
      this.evict = evict;
    }

    /** Whether a batch of this size can ever have its turn. */
    boolean fits(int batchBytes) {
      return batchBytes <= limitBytes;
    }

    /** The buffer for the ring's batch, or null while it has to wait for one. */
    @Nullable ByteBuffer claim(int batchBytes) {
      if (buffer == null) {
        waiting.add(this);
        if (waiting.getFirst().equals(this) && usedBytes + batchBytes <= limitBytes) {
          buffer = ByteBuffer.allocate(batchBytes);
          usedBytes += batchBytes;
          waiting.remove(this);
          holding.add(this);
          pace.onProgress();
        }
      }
      return buffer;
    }

    void onReceived(int bytes) {
      pace.onBytes(bytes);
    }

    /** Gives up the buffer, or the place in the queue. */
    void release() {
      usedBytes -= buffer == null ? 0 : buffer.capacity();
      buffer = null;
      waiting.remove(this);
      holding.remove(this);
    }

    private void evictIfStalled() {
      if (pace.isStalledAtTick()) {
        holding.remove(this);
        evict.accept(
            "it has stalled in the middle of a large batch while others wait for memory; see "
                + NetworkSettings.QUEUED_MAX_BYTES);
      }
    }
  }
}
