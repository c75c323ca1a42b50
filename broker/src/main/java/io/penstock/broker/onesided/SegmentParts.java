package io.penstock.broker.onesided;

import static io.penstock.rdma.TransportException.Reason.LIMIT;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.onesided.WindowCache.Window;
import io.penstock.protocol.control.Opaque;
import io.penstock.rdma.Domain;
import io.penstock.rdma.Region;
import io.penstock.rdma.TransportException;
import io.penstock.storage.log.Log;
import io.penstock.storage.segment.Segment;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.IntSupplier;

/**
 * Gives a session part of a segment: a registered window, the whole file, or a copy. {@code feed}
 * is the lease that stands for its right to read.
 */
final class SegmentParts {
  private static final int MIN_COPY_BYTES = 8 << 10;
  private static final int MAX_COPY_BYTES = 256 << 10;

  /** Shared among a session's feeds, so that a reader of many partitions needs no more heap. */
  private static final int SESSION_COPY_BYTES = 8 << 20;

  private final WindowCache windows;
  private final Executor copiers;

  SegmentParts(WindowCache windows, Executor copiers) {
    this.copiers = copiers;
    this.windows = windows;
  }

  /**
   * With no room to pin them the bytes go by copy, so a full budget slows readers and fails none.
   */
  CompletableFuture<Part> register(
      Session session, Lease feed, WindowCache.Source source, long position, boolean first) {
    Segment segment = source.segment();
    Window window = windows.lease(session.tenant(), source, position, first);
    if (window == null) {
      return copy(session, segment, position);
    }
    if (!segment.retain()) {
      window.close();
      throw ReadGrants.replaced();
    }
    return completedFuture(window)
        .thenCompose(_ -> grantOnceRegistered(session, feed, window))
        .exceptionallyCompose(failure -> makeDo(session, feed, window, segment, position, failure))
        .whenComplete((_, _) -> segment.release());
  }

  /** The lease is held from the start, so that whatever ends the session meanwhile ends it too. */
  private static CompletableFuture<Part> grantOnceRegistered(
      Session session, Lease feed, Window window) {
    int lease = session.hold(new WindowLease(window, feed));
    return window
        .region()
        .handle(
            (region, failure) -> {
              session.lease(lease, WindowLease.class); // Throws if it has ended.
              if (failure != null) {
                session.release(List.of(lease));
                throw failure instanceof CompletionException wrapped
                    ? wrapped
                    : new CompletionException(failure);
              }
              return new Part(
                  lease, window.start(), (int) region.length(), session.grant(lease, region));
            });
  }

  /** Gives what can still be had after a window could not be registered. */
  private CompletableFuture<Part> makeDo(
      Session session,
      Lease feed,
      Window failed,
      Segment segment,
      long position,
      Throwable failure) {
    if (segment.isDeleted()) {
      throw ReadGrants.replaced();
    }
    if (failure.getCause() instanceof TransportException cause) {
      if (cause.reason() == LIMIT) {
        return copy(session, segment, position);
      } else if (failed.hasHoles()) {
        Window written = windows.leaseWritten(failed, position);
        return written == null
            ? completedFuture(Part.NOTHING)
            : grantOnceRegistered(session, feed, written);
      }
    }
    return CompletableFuture.failedFuture(failure);
  }

  /** On shm a window is a whole segment. Its descriptor is passed on, and neither side keeps it. */
  CompletableFuture<Part> map(
      Session session, Lease feed, Log log, Segment segment, long floor, long position) {
    boolean sealed = segment.isSealed();
    if (floor > 0) { // A descriptor reaches its whole file, so the rest of this one goes by copy.
      if (!sealed) {
        log.rollBeforeNextAppend(); // New records can then be mapped again.
      }
      return copy(session, segment, position);
    }
    int lengthBytes = sealed ? segment.endPosition() : segment.capacityBytes();
    if (segment.endPosition() == 0 || position >= lengthBytes) {
      return completedFuture(Part.NOTHING);
    }
    Domain domain = session.tenant().domain();
    try (Region region = domain.exposeFile(segment.path(), 0, lengthBytes)) {
      if (!segment.retain()) {
        throw ReadGrants.replaced();
      }
      int lease = session.hold(new WindowLease(new Mapped(segment), feed));
      return completedFuture(new Part(lease, 0, lengthBytes, session.grant(lease, region)));
    } catch (RuntimeException e) {
      throw segment.isDeleted() ? ReadGrants.replaced() : e;
    }
  }

  private CompletableFuture<Part> copy(Session session, Segment segment, long position) {
    return copy(session, segment, position, MAX_COPY_BYTES);
  }

  CompletableFuture<Part> copy(Session session, Segment segment, long position, int limitBytes) {
    int share = SESSION_COPY_BYTES / Math.max(1, session.leases().size());
    return copy(segment, position, limitBytes, () -> session.connection().isBackedUp() ? 0 : share);
  }

  /**
   * Completes on a worker, since the bytes may have to come from the disk.
   *
   * @param share asked only then, or a burst of requests would all find the connection clear
   */
  CompletableFuture<Part> copy(Segment segment, long position, int limitBytes, IntSupplier share) {
    long writtenBytes = Math.min(segment.endPosition() - position, limitBytes);
    if (writtenBytes <= 0) {
      return completedFuture(Part.NOTHING);
    } else if (!segment.retain()) {
      throw ReadGrants.replaced();
    }
    return completedFuture(segment)
        .thenApplyAsync(
            _ -> {
              int mostBytes = Math.clamp(share.getAsInt(), MIN_COPY_BYTES, MAX_COPY_BYTES);
              return segment.copy((int) position, (int) Math.min(writtenBytes, mostBytes));
            },
            copiers)
        .whenComplete((_, _) -> segment.release())
        .thenApply(bytes -> new Part(0, position, bytes.length, new Opaque(bytes)));
  }

  /** The bytes of a segment that a reply gives access to. */
  record Part(int lease, long start, int lengthBytes, Opaque grant) {
    static final Part NOTHING = new Part(0, 0, 0, Opaque.EMPTY);
  }

  /** A retained segment that the client has mapped. */
  private record Mapped(Segment retained) implements Lease {
    @Override
    public Optional<Segment> segment() {
      return Optional.of(retained);
    }

    @Override
    public long pinnedBytes() {
      return 0;
    }

    @Override
    public boolean isRecalled() {
      return retained.isDeleted();
    }

    @Override
    public void close() {
      retained.release();
    }
  }

  /** A window may outlive its feed, but not the right to read that the feed stood for. */
  private record WindowLease(Lease window, Lease feed) implements Lease {
    @Override
    public Optional<Segment> segment() {
      return window.segment();
    }

    @Override
    public long pinnedBytes() {
      return window.pinnedBytes();
    }

    @Override
    public boolean isRecalled() {
      return window.isRecalled();
    }

    @Override
    public boolean isAuthorized() {
      return feed.isAuthorized();
    }

    @Override
    public boolean isMetered() {
      return feed.isMetered();
    }

    @Override
    public void close() {
      window.close();
    }
  }
}
