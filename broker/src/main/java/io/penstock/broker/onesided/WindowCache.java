package io.penstock.broker.onesided;

import static io.penstock.broker.onesided.PinnedBudget.MIN_WINDOW_BYTES;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import io.penstock.rdma.Region;
import io.penstock.storage.log.Log;
import io.penstock.storage.segment.Segment;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The slices of segments that are registered for rdma. A tenant's readers share each one.
 * Registering is slow, so a window that nobody leases stays pinned for a while, in whatever part of
 * the budget is spare. For the same reason a window can be leased before it has been registered.
 */
final class WindowCache {
  private static final Duration IDLE_TIME = Duration.ofSeconds(30);

  /** Registering unwritten bytes allocates them, and on Linux 6.1 also writes them to disk. */
  private static final int MAX_TAIL_WINDOW_BYTES = 1 << 20;

  /** Enough for some batches of a log that has just been written to, and may now stay quiet. */
  private static final int FIRST_TAIL_WINDOW_BYTES = 128 << 10;

  /** Its reader waits while a first window is registered, which reads all of it from the disk. */
  private static final int MAX_FIRST_WINDOW_BYTES = 8 << 20;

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
  private final Executor registrars;
  private final Map<Key, Window> leased = new HashMap<>();
  private final Cache<Key, Window> idle;
  private long leasedBytes;

  WindowCache(PinnedBudget budget, int wantedWindowBytes, Executor registrars) {
    this.registrars = registrars;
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
   * Leases a window that holds a position of a retained segment. Returns null if there is nothing
   * there to grant, or no room to pin it.
   *
   * @param first whether the reader starts here, and so has yet to show how much it reads
   */
  @Nullable Window lease(Tenant tenant, Source source, long position, boolean first) {
    int allowedBytes = budget.windowBytes(tenant.principal(), leasedBytes);
    long wantedBytes = wantedBytes(position, source.segment().endPosition(), first);
    int bytes = Math.min(allowedBytes, Math.clamp(wantedBytes, MIN_WINDOW_BYTES, maxWindowBytes));
    // Another reader's window costs nothing, however large, and an idle one no registration.
    for (int size = maxWindowBytes; size >= Math.max(bytes, MIN_WINDOW_BYTES); size /= 2) {
      Key key = keyFor(tenant, source, position, size);
      if (key != null
          && (size == bytes
              || leased.containsKey(key)
              || (size <= allowedBytes && idle.asMap().containsKey(key)))) {
        return lease(key, source);
      }
    }
    return null;
  }

  /**
   * The same for the written part of a window that could not be registered whole: Linux 6.1
   * allocates the holes that it registers, which fails on a full disk.
   */
  @Nullable Window leaseWritten(Window failed, long position) {
    Key key = failed.key;
    int written = key.segment().endPosition();
    int lengthBytes = Math.min(key.lengthBytes(), written - key.start());
    return position < written
        ? lease(new Key(key.tenant(), key.segment(), key.start(), lengthBytes), failed.source)
        : null;
  }

  /**
   * A first window fits the backlog. A later one begins where the last ended, and is as large as
   * that alignment allows. So a reader's windows double as it goes through them.
   */
  static long wantedBytes(long position, int writtenBytes, boolean first) {
    if (first) {
      long backlogBytes = Long.highestOneBit(Math.max(0, writtenBytes - position));
      return Math.clamp(4 * backlogBytes, FIRST_TAIL_WINDOW_BYTES, MAX_FIRST_WINDOW_BYTES);
    }
    return position == 0 ? Long.MAX_VALUE : Long.lowestOneBit(position);
  }

  /** In a segment that is still growing, windows halve again as they near its end. */
  static int growingBytes(long position, int writtenBytes, int windowBytes) {
    int bytes = windowBytes;
    while (bytes > MAX_TAIL_WINDOW_BYTES && (position / bytes + 1) * bytes > writtenBytes) {
      bytes /= 2;
    }
    return bytes;
  }

  private Window lease(Key key, Source source) {
    Window window = leased.get(key);
    if (window == null) {
      window = reuseOrExpose(key, source);
      leased.put(key, window);
      leasedBytes += key.pinnedBytes();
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
    int length = sealed ? windowBytes : growingBytes(position, written, windowBytes);
    int start = (int) position / length * length;
    int first = Math.max(start, source.floor());
    // One window ahead is a prefetch. Further on, a client could have the disk filled with zeros.
    return start - MAX_TAIL_WINDOW_BYTES > written
        ? null
        : new Key(tenant, segment, first, Math.min(length, limit - start) - (first - start));
  }

  private Window reuseOrExpose(Key key, Source source) {
    Window reused = idle.asMap().remove(key);
    if (reused != null && reused.region.isCompletedExceptionally()) {
      reused.destroy();
      reused = null;
    }
    try {
      // Makes room, which may unpin idle windows, before anything more is pinned.
      budget.take(key.tenant().principal(), key.pinnedBytes());
    } catch (TransportRefusal e) {
      if (reused != null) {
        reused.destroy();
      }
      throw e;
    }
    if (reused != null) {
      return reused;
    }
    Segment segment = key.segment();
    if (!segment.retain()) {
      budget.give(key.tenant().principal(), key.pinnedBytes());
      throw ReadGrants.replaced();
    }
    CompletableFuture<Region> region =
        CompletableFuture.completedFuture(key.tenant().domain())
            .thenCompose(
                domain ->
                    domain.exposeFile(segment.path(), key.start(), key.lengthBytes(), registrars));
    return new Window(key, source, region);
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
    private final CompletableFuture<Region> region;
    private final boolean hasHoles;
    private Source source;
    private int leases;

    private Window(Key key, Source source, CompletableFuture<Region> region) {
      this.source = source;
      this.key = key;
      this.region = region;
      hasHoles = key.segment().endPosition() - key.start() < key.lengthBytes();
    }

    int start() {
      return key.start();
    }

    /** Completes on the session agent, once the window has been registered. */
    CompletableFuture<Region> region() {
      return region;
    }

    /** Whether part of it had not been written when it was cut. */
    boolean hasHoles() {
      return hasHoles;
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
      leasedBytes -= pinnedBytes();
      budget.give(key.tenant().principal(), pinnedBytes());
      if (isRecalled() || region.isCompletedExceptionally()) {
        destroy();
      } else {
        idle.put(key, this);
      }
    }

    private void destroy() {
      var _ = region.thenAccept(Region::close).whenComplete((_, _) -> key.segment().release());
    }
  }
}
