package io.penstock.operations.records;

import io.penstock.link.AbortFilter;
import io.penstock.link.wire.ErrorCodes;
import io.penstock.link.wire.FetchApi;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.records.RecordQuery.After;
import io.penstock.operations.records.RecordQuery.AtOffset;
import io.penstock.operations.records.RecordQuery.AtTime;
import io.penstock.operations.records.RecordQuery.Before;
import io.penstock.operations.records.RecordQuery.Newest;
import io.penstock.operations.records.RecordQuery.Oldest;
import io.penstock.operations.records.RecordQuery.Only;
import io.penstock.operations.records.RecordQuery.Since;
import io.penstock.operations.records.ScanResult.State;
import io.penstock.operations.records.StoredRecord.Clip;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.Compression;
import io.penstock.protocol.record.RecordCursor;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedSet;
import java.util.concurrent.Semaphore;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.RetriableException;

/**
 * Looks for one page of records, a fetch at a time. Nothing runs between steps, so a caller cancels
 * it by not taking the next, and {@link #result} is valid after each.
 */
public final class RecordScan {
  private static final int REPLY_BYTES = 4 << 20;
  private static final int FIRST_FETCH_BYTES = 128 << 10;
  private static final int LEAST_FETCH_BYTES = 4 << 10;
  private static final Duration FIRST_BATCH_WAIT = Duration.ofSeconds(5);
  private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

  /**
   * Only so many scans hold a reply and a decompressed batch at once, which bounds the process's
   * memory however many there are.
   */
  private static final Semaphore TURNS = new Semaphore(2, true);

  /** A scan ends with the batch that passes {@code bytes} or {@code time}, so each gets further. */
  public record Limits(int records, Clip clip, long bytes, Duration time) {}

  private record Fetched(ByteBuffer batch, boolean visible) {}

  private final TopicLogs logs;
  private final RecordQuery query;
  private final Limits limits;
  private final Uuid topicId;
  private final int partitionCount;
  private final List<Stretch> stretches;
  private final SequencedSet<Stretch> queue = new LinkedHashSet<>();
  private final Shortlist shortlist;
  private final long deadlineNs;
  private State state = State.RUNNING;
  private long bytesRead;
  private boolean advanced;
  private boolean retried;

  /** Finds the leaders, and where to start in each partition. */
  public RecordScan(LogAccess access, String topic, RecordQuery query, Limits limits)
      throws InterruptedException {
    logs = new TopicLogs(access, topic);
    this.query = query;
    this.limits = limits;
    shortlist = new Shortlist(limits.records());
    logs.locate();
    topicId = logs.id();
    partitionCount = logs.partitionCount();
    Integer only = query.partition();
    if (only != null) {
      ClusterQueries.requirePartition(logs.topic(), only, partitionCount);
    }
    int count = only == null ? partitionCount : 1;
    int fetchBytes = Math.clamp(REPLY_BYTES / count, LEAST_FETCH_BYTES, FIRST_FETCH_BYTES);
    long stride = 1L + limits.records() / count;
    stretches =
        (only == null ? IntStream.range(0, count) : IntStream.of(only))
            .mapToObj(p -> new Stretch(p, query.start().isNewestFirst(), fetchBytes, stride))
            .toList();
    measure(stretches);
    deadlineNs = System.nanoTime() + limits.time().toNanos();
  }

  /** Takes every step. */
  public ScanResult finish() throws InterruptedException {
    while (step()) {}
    return result();
  }

  /** Does one fetch, and says whether there is more to do. */
  public boolean step() throws InterruptedException {
    queue.removeIf(stretch -> !stretch.hasWork());
    if (queue.isEmpty()) {
      List<Stretch> silent = stretches.stream().filter(s -> s.silent && !s.closed).toList();
      if (silent.isEmpty() || retried) {
        state = State.DONE;
        if (query.start() instanceof Since) {
          silent.forEach(Stretch::postpone);
        }
      } else {
        // Once: enough for a leader that has just moved, and an offline partition costs little.
        retried = true;
        Thread.sleep(RETRY_PAUSE);
        logs.locate();
        position(s -> s.position).requireTopic(logs.id());
        measure(silent);
      }
    } else if (advanced && bytesRead >= limits.bytes()) {
      state = State.OUT_OF_BYTES;
    } else if (isLate()) {
      state = State.OUT_OF_TIME;
    } else {
      TURNS.acquire();
      try {
        fetch();
      } finally {
        TURNS.release();
      }
    }
    return state == State.RUNNING;
  }

  public ScanResult result() {
    List<Stretch> heard = stretches.stream().filter(s -> s.high > 0).toList();
    return new ScanResult(
        shortlist.records(),
        state,
        position(s -> s.origin),
        position(s -> s.position),
        heard.stream().mapToLong(s -> Math.abs(s.position - s.origin)).sum(),
        heard.stream().mapToLong(Stretch::offsetsLeft).sum(),
        heard.stream().mapToLong(Stretch::offsetsBehind).sum(),
        bytesRead,
        stretches.stream().filter(s -> s.silent).map(s -> s.partition).toList());
  }

  private OffsetVector position(ToLongFunction<Stretch> offsetOf) {
    long[] offsets = new long[partitionCount];
    Arrays.fill(offsets, OffsetVector.UNKNOWN);
    for (Stretch stretch : stretches) {
      boolean known = stretch.origin != OffsetVector.UNKNOWN;
      offsets[stretch.partition] = known ? offsetOf.applyAsLong(stretch) : given(stretch);
    }
    return new OffsetVector(topicId, offsets);
  }

  /** The offset that the query names for a partition, which a silent one keeps. */
  private long given(Stretch stretch) {
    OffsetVector place =
        switch (query.start()) {
          case After(OffsetVector after) -> after;
          case Before(OffsetVector before) -> before;
          case Since(OffsetVector since) -> since;
          case Newest _, Oldest _, AtOffset _, Only _, AtTime _ -> null;
        };
    if (place == null) {
      return query.start() instanceof AtOffset(long offset) ? offset : OffsetVector.UNKNOWN;
    }
    place.requireTopic(topicId);
    return place.of(stretch.partition);
  }

  /** Learns each log's ends, and puts a new stretch at its start. */
  private void measure(List<Stretch> wanted) throws InterruptedException {
    boolean committed = query.committedOnly();
    List<Integer> numbers = wanted.stream().map(s -> s.partition).toList();
    Map<Integer, Long> lows = logs.offsets(numbers, TopicLogs.EARLIEST, committed);
    Map<Integer, Long> highs = logs.offsets(lows.keySet(), TopicLogs.LATEST, committed);
    Map<Integer, Long> timed =
        query.start() instanceof AtTime at
            ? logs.offsets(highs.keySet(), at.time().toEpochMilli(), committed)
            : highs;
    for (Stretch stretch : wanted) {
      Long low = lows.get(stretch.partition);
      Long high = highs.get(stretch.partition);
      Long atTime = timed.get(stretch.partition);
      if (low != null && high != null && atTime != null) {
        place(stretch, low, Math.max(low, high), atTime);
        stretch.silent = false;
        queue.add(stretch);
      }
    }
  }

  private void place(Stretch stretch, long low, long high, long atTime) {
    long given = given(stretch);
    boolean unknown = given == OffsetVector.UNKNOWN;
    stretch.high =
        query.start() instanceof Only(long offset) ? Math.clamp(offset + 1, low, high) : high;
    stretch.low =
        query.start() instanceof Since ? (unknown ? high : Math.clamp(given, low, high)) : low;
    if (stretch.origin == OffsetVector.UNKNOWN) {
      stretch.position =
          switch (query.start()) {
            case Newest _, Since _ -> high;
            case Before _ -> unknown ? high : given;
            case Oldest _, After _, AtOffset _ -> given;
            case Only(long offset) -> offset;
            case AtTime _ -> atTime < 0 ? high : atTime;
          };
      stretch.origin = Math.clamp(stretch.position, stretch.low, stretch.high);
    }
    stretch.position = Math.clamp(stretch.position, stretch.low, stretch.high);
  }

  /** Asks the leader of the partition whose turn it is, for as many of its others as may fit. */
  private void fetch() throws InterruptedException {
    Node leader = logs.leader(queue.getFirst().partition);
    List<Stretch> asked =
        queue.stream()
            .filter(s -> Objects.equals(leader, logs.leader(s.partition)))
            .limit(REPLY_BYTES / LEAST_FETCH_BYTES)
            .toList();
    List<FetchApi.Want> wants =
        asked.stream().map(s -> logs.want(s.partition, s.fetchOffset(), s.fetchBytes)).toList();
    FetchApi.Reply reply =
        leader == null
            ? null
            : logs.fetch(leader, wants, REPLY_BYTES, query.committedOnly()).orElse(null);
    if (reply == null) {
      stretches.stream()
          .filter(s -> s.hasWork() && Objects.equals(leader, logs.leader(s.partition)))
          .forEach(s -> s.silent = true);
      return;
    }
    long bytesBefore = bytesRead;
    var cursor = new RecordCursor();
    for (Stretch stretch : asked) {
      FetchApi.Result result = reply.results().get(new FetchApi.Key(topicId, stretch.partition));
      if (result != null && stretch.hasWork() && !isSpent()) {
        take(stretch, result, cursor);
      }
    }
    if (bytesRead == bytesBefore) { // A quota holds the reply back, or a new leader is catching up.
      queue.addLast(queue.getFirst());
      Thread.sleep(RETRY_PAUSE);
    }
  }

  private void take(Stretch stretch, FetchApi.Result result, RecordCursor cursor)
      throws InterruptedException {
    if (result.errorCode() != ErrorCodes.NONE) {
      var partition = new TopicPartition(logs.topic(), stretch.partition);
      ApiException error = ErrorCodes.forPartition(result.errorCode(), partition);
      if (!(error instanceof RetriableException || error instanceof OffsetOutOfRangeException)) {
        throw error;
      }
      stretch.silent = true;
      return;
    }
    bytesRead += result.records().remaining();
    List<Fetched> batches = wholeBatches(stretch, result);
    if (batches.isEmpty()) {
      // It keeps its turn, and the first in a request gets a batch of any size.
      ByteBuffer cut = result.records().slice();
      if (cut.limit() >= Batch.HEADER_BYTES) {
        stretch.fetchAtLeast(Batch.sizeBytes(cut, 0));
        stretch.closed = isBeyondPage(stretch, cut);
      } else {
        stretch.fetchAtLeast(2 * stretch.fetchBytes);
      }
      return;
    }
    queue.addLast(stretch);
    stretch.fetchAtLeast(2 * stretch.fetchBytes);
    long from = stretch.fetchOffset();
    if (stretch.backwards) {
      long reached = Batch.nextOffset(batches.getLast().batch(), 0);
      if (reached < stretch.position) {
        stretch.shorten(reached - from);
        return;
      }
      batches.removeIf(fetched -> Batch.baseOffset(fetched.batch(), 0) >= stretch.position);
      stretch.learn(
          stretch.position - from, batches.stream().mapToLong(f -> f.batch().limit()).sum());
      Collections.reverse(batches);
    }
    for (Fetched fetched : batches) {
      read(stretch, fetched, cursor);
      if (!stretch.hasWork() || isSpent()) {
        return;
      }
    }
    if (stretch.backwards) {
      stretch.passTo(from); // Over what compaction has emptied.
      advanced = true;
    }
  }

  private List<Fetched> wholeBatches(Stretch stretch, FetchApi.Result result) {
    var aborts = new AbortFilter();
    result.aborted().forEach(aborted -> aborts.add(aborted.producerId(), aborted.firstOffset()));
    List<Fetched> batches = new ArrayList<>();
    ByteBuffer records = result.records().slice();
    for (int at = 0; records.limit() - at >= Batch.HEADER_BYTES; ) {
      int size = Batch.sizeBytes(records, at);
      if (size > records.limit() - at) {
        break;
      }
      if (!Batch.isIntact(records, at, records.limit() - at, new CRC32C())) {
        throw new CommandException(
            "partition %d has a damaged batch near offset %d; start from another offset"
                .formatted(stretch.partition, Batch.baseOffset(records, at)));
      }
      boolean hidden = aborts.isAborted(records, at) || Batch.isControl(records, at);
      batches.add(new Fetched(records.slice(at, size), !hidden));
      at += size;
    }
    return batches;
  }

  private void read(Stretch stretch, Fetched fetched, RecordCursor cursor)
      throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    advanced = true;
    ByteBuffer batch = fetched.batch();
    if (isBeyondPage(stretch, batch)) {
      stretch.closed = true;
      return;
    }
    if (fetched.visible()) {
      for (StoredRecord record : matches(stretch, batch, cursor)) {
        shortlist.offer(stretch, record);
        if (stretch.closed) {
          return;
        }
      }
    }
    stretch.passTo(stretch.backwards ? Batch.baseOffset(batch, 0) : Batch.nextOffset(batch, 0));
  }

  /** By a batch's header alone, which spares most of the reading in a topic of many partitions. */
  private boolean isBeyondPage(Stretch stretch, ByteBuffer batch) {
    // A marker has the broker's time, which says nothing of the records around it.
    if (Batch.isControl(batch, 0)
        || (stretch.backwards && Batch.nextOffset(batch, 0) < stretch.position)) {
      return false;
    }
    boolean byLatest = stretch.backwards || Batch.hasLogAppendTime(batch, 0);
    return shortlist.endsBefore(
        stretch, byLatest ? Batch.maxTimestamp(batch, 0) : Batch.baseTimestamp(batch, 0));
  }

  /** In the scan's order. One more than a page holds is enough to close the stretch. */
  private Deque<StoredRecord> matches(Stretch stretch, ByteBuffer batch, RecordCursor cursor) {
    cursor.wrap(batch, 0);
    if (Batch.compression(batch, 0) != Compression.NONE) {
      bytesRead += cursor.remainingBytes();
    }
    Deque<StoredRecord> found = new ArrayDeque<>();
    while ((stretch.backwards || found.size() <= limits.records()) && cursor.next()) {
      if (stretch.isAhead(cursor.offset()) && query.filter().accepts(cursor)) {
        found.addLast(StoredRecord.copy(stretch.partition, batch, cursor, limits.clip()));
        if (found.size() > limits.records() + 1) {
          found.removeFirst();
        }
      }
    }
    return stretch.backwards ? found.reversed() : found;
  }

  private boolean isSpent() {
    return advanced && (bytesRead >= limits.bytes() || isLate());
  }

  private boolean isLate() {
    return System.nanoTime() - deadlineNs > (advanced ? 0 : FIRST_BATCH_WAIT.toNanos());
  }
}
