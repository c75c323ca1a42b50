package io.penstock.broker.onesided;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import io.penstock.rdma.Region;
import io.penstock.rdma.TransportException;
import io.penstock.storage.log.Log;
import io.penstock.storage.segment.Segment;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The slices of segments that are registered for rdma. A tenant's readers share each one.
 * Registering is slow, so a window that nobody leases stays pinned for a while, in whatever part of
 * the budget is spare.
 */
final class WindowCache {
  private static final Duration IDLE_TIME = Duration.ofSeconds(30);

  /** Registering unwritten bytes allocates them, and on Linux 6.1 also writes them to disk. */
  private static final int MAX_TAIL_WINDOW_BYTES = 1 << 20;

  /** As many as the budget has room for at their full size. */
  private static final int FEW_PARTITIONS = 16;

  /** A smaller window would not repay its registration. */
  private static final int MIN_WINDOW_BYTES = 16 << 10;

  /**
   * A retained segment of a log.
   *
   * @param floor the first position that may be shown while the log starts at {@code startOffset}
   */
  record Source(Log log, long startOffset, Segment segment, int floor) {}

  private record Key(Tenant tenant, Segment segment, int start, int lengthBytes) {
    long pinnedBytes() {
      return tenant.cost(lengthBytes);
    }
  }

  private final PinnedBudget budget;
  private final int maxWindowBytes;
  private final Map<Key, Window> leased = new HashMap<>();
  private final Cache<Key, Window> idle;

  WindowCache(PinnedBudget budget, int wantedWindowBytes) {
    this.budget = budget;
    maxWindowBytes = budget.share(wantedWindowBytes);
    idle =
        Caffeine.newBuilder()
            .executor(Runnable::run) // Regions belong to the session agent.
            .maximumWeight(0)
            .weigher((Key key, Window _) -> (int) key.pinnedBytes())
            .expireAfterWrite(IDLE_TIME)
            .evictionListener(
                (@Nullable Key _, @Nullable Window window, RemovalCause _) -> {
                  if (window != null) {
                    window.destroy();
                  }
                })
            .build();
    budget.onSpare(idle.policy().eviction().orElseThrow()::setMaximum);
  }

  /**
   * The size of the next window for a tenant that reads this many partitions, each through two at a
   * time. It is 0 if the budget is too small to give them all one.
   */
  int windowBytes(Tenant tenant, int partitions) {
    if (partitions <= FEW_PARTITIONS) {
      return maxWindowBytes;
    }
    long shareBytes = budget.spareBytes(tenant.principal()) / (2L * partitions);
    return shareBytes < MIN_WINDOW_BYTES
        ? 0
        : (int) Math.min(maxWindowBytes, Long.highestOneBit(shareBytes));
  }

  /**
   * Leases the window that holds a position of a retained segment, or returns null if there is
   * nothing there to grant.
   */
  @Nullable Window lease(Tenant tenant, Source source, long position, int windowBytes) {
    Key key = keyFor(tenant, source, position, windowBytes);
    if (key == null) {
      return null;
    }
    try {
      return lease(key, source);
    } catch (TransportException e) {
      // Linux 6.1 allocates the holes that it registers, which fails on a full disk.
      Segment segment = source.segment();
      int written = segment.endPosition();
      if (written - key.start() >= key.lengthBytes()) {
        throw e;
      }
      return position < written
          ? lease(new Key(tenant, segment, key.start(), written - key.start()), source)
          : null;
    }
  }

  private Window lease(Key key, Source source) {
    Window window = leased.get(key);
    if (window == null) {
      window = reuseOrExpose(key, source);
      leased.put(key, window);
    }
    window.source = source;
    window.leases++;
    return window;
  }

  /** Unpins the idle windows that are old, or that show deleted records. */
  void tick() {
    idle.cleanUp();
    dropIdleIf(Window::isRecalled);
  }

  void dropIdle() {
    dropIdleIf(_ -> true);
  }

  void dropIdle(Tenant tenant) {
    dropIdleIf(window -> window.key.tenant().equals(tenant));
  }

  private static @Nullable Key keyFor(
      Tenant tenant, Source source, long position, int windowBytes) {
    Segment segment = source.segment();
    boolean sealed = segment.isSealed();
    int written = segment.endPosition();
    int limit = sealed ? written : segment.capacityBytes();
    if (written == 0 || position < 0 || position >= limit) {
      return null;
    }
    boolean tail = !sealed && (position / windowBytes + 1) * windowBytes > written;
    int length = tail ? Math.min(windowBytes, MAX_TAIL_WINDOW_BYTES) : windowBytes;
    int start = (int) position / length * length;
    int first = Math.max(start, source.floor());
    // One window ahead is a prefetch. Further on, a client could have the disk filled with zeros.
    return start - length > written
        ? null
        : new Key(tenant, segment, first, Math.min(length, limit - start) - (first - start));
  }

  private Window reuseOrExpose(Key key, Source source) {
    Window reused = idle.asMap().remove(key);
    if (reused != null) {
      try {
        budget.take(key.tenant().principal(), key.pinnedBytes());
        return reused;
      } catch (TransportRefusal e) {
        reused.destroy();
        throw e;
      }
    }
    Segment segment = key.segment();
    if (!segment.retain()) {
      throw ReadGrants.replaced();
    }
    try {
      Tenant tenant = key.tenant();
      return new Window(
          key,
          source,
          tenant.expose(
              key.lengthBytes(),
              () -> tenant.domain().exposeFile(segment.path(), key.start(), key.lengthBytes())));
    } catch (RuntimeException e) {
      segment.release();
      throw segment.isDeleted() ? ReadGrants.replaced() : e;
    }
  }

  private void dropIdleIf(Predicate<Window> unwanted) {
    for (Window window : idle.asMap().values()) {
      if (unwanted.test(window) && idle.asMap().remove(window.key, window)) {
        window.destroy();
      }
    }
  }

  /** A window. Each session that leases it holds this same object, and closes it once. */
  final class Window implements Lease {
    private final Key key;
    private final Region region;
    private Source source;
    private int leases;

    private Window(Key key, Source source, Region region) {
      this.source = source;
      this.key = key;
      this.region = region;
    }

    int start() {
      return key.start();
    }

    Region region() {
      return region;
    }

    @Override
    public long pinnedBytes() {
      return key.pinnedBytes();
    }

    @Override
    public Optional<Segment> segment() {
      return Optional.of(key.segment());
    }

    @Override
    public boolean isRecalled() {
      return key.segment().isDeleted() || mayShowDeletedRecords();
    }

    private boolean mayShowDeletedRecords() {
      return source.log().startOffset()
          > Math.max(source.startOffset(), key.segment().baseOffset());
    }

    @Override
    public void close() {
      if (--leases > 0) {
        return;
      }
      leased.remove(key);
      budget.give(key.tenant().principal(), pinnedBytes());
      if (isRecalled()) {
        destroy();
      } else {
        idle.put(key, this);
      }
    }

    private void destroy() {
      region.close();
      key.segment().release();
    }
  }
}
