package io.penstock.storage.log;

import io.penstock.storage.AbortListing;
import io.penstock.storage.Donor;
import io.penstock.storage.EpochEnd;
import io.penstock.storage.Excerpt;
import io.penstock.storage.LatestAbort;
import io.penstock.storage.LogConfig;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.LogFailedException;
import io.penstock.storage.LogPosition;
import io.penstock.storage.Origin;
import io.penstock.storage.ProducerState;
import io.penstock.storage.TimedOffset;
import io.penstock.storage.WriteRefusedException;
import io.penstock.storage.segment.LogSlice;
import io.penstock.storage.segment.Segment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One partition's records. Methods are for the <i>writer</i> (one thread at a time), for a
 * <i>background</i> thread (they wait for the disk), or, where nothing is said, for any thread.
 *
 * <p>Disk failures are {@code KafkaStorageException}s. After a {@link WriteRefusedException} the
 * log is unchanged and usable. After a {@link LogFailedException} it must go offline.
 */
public interface Log extends AutoCloseable {
  /**
   * Writer: gives one validated batch its offset and epoch, in place, and appends it. Allocates
   * nothing, provided that the buffer is direct.
   *
   * @return the batch's base offset; for a duplicate, which is not stored again, the original's
   * @throws org.apache.kafka.common.errors.OutOfOrderSequenceException on a gap in sequence
   * @throws org.apache.kafka.common.errors.InvalidProducerEpochException on an old producer epoch
   * @throws org.apache.kafka.common.errors.PolicyViolationException if the log has too many
   *     producers to take another, or to tell that the batch is no duplicate
   * @throws org.apache.kafka.common.errors.RecordBatchTooLargeException above {@code segment.bytes}
   */
  default long appendAsLeader(ByteBuffer buffer, int position, int leaderEpoch, long nowMs) {
    return appendAsLeader(buffer, position, Origin.CLIENT, leaderEpoch, nowMs);
  }

  /**
   * Writer: the same for a batch of any origin. The caller sees to it that a transaction is opened
   * only if its coordinator will end it.
   *
   * @throws org.apache.kafka.common.errors.InvalidTxnStateException if the producer has a
   *     transaction open of which the batch is no part
   * @throws org.apache.kafka.common.errors.TransactionCoordinatorFencedException on a marker of an
   *     old coordinator epoch
   */
  long appendAsLeader(ByteBuffer buffer, int position, Origin origin, int leaderEpoch, long nowMs);

  /** Writer: the max timestamp of the batch just appended, or of its original if a duplicate. */
  long lastAppendTimestamp();

  /**
   * Writer: appends the whole batches in a range as they are, ignoring a partial one at its end.
   * Offsets may skip forward, as compaction leaves them.
   *
   * @return the bytes consumed
   * @throws org.apache.kafka.common.errors.CorruptRecordException if a CRC is wrong or a batch
   *     begins below the log end; the batches before it stay appended
   * @throws org.apache.kafka.common.errors.OffsetOutOfRangeException if compaction may have removed
   *     the marker of a transaction that is open here; the log is then empty, to be copied anew
   */
  int appendAsFollower(ByteBuffer buffer, int position, int length, long nowMs);

  /**
   * Writer: records that a leader epoch begins at the log end. Until it has a record, a restart may
   * forget it, which spares an idle log a checkpoint for each election.
   */
  void beginEpoch(int leaderEpoch);

  /** Writer: raises the watermark, to the log end at most. Returns whether it moved. */
  boolean advanceHighWatermark(long offset);

  /**
   * Writer: raises the log start, to the watermark at most, and returns whether it moved. The new
   * start survives a crash once {@link #checkpoint} has run.
   */
  boolean advanceStartOffset(long offset);

  /** Writer: begins a new segment file. */
  void roll(long nowMs);

  /**
   * Keeps every later append out of the present files, and so out of any mapping of them. It needs
   * no disk space, and cannot fail.
   */
  void rollBeforeNextAppend();

  /**
   * Writer, before each {@link #maintain}: rolls if the active segment is too old or is due for
   * deletion or compaction. Returns whether it rolled.
   */
  boolean rollIfDue(long nowMs);

  /**
   * Writer: removes every batch that reaches {@code offset}; below the first segment it resets.
   * Unless nothing is removed, this copies part of a segment and waits for the disk, so a busy
   * writer should lend its role to another thread for the call.
   */
  void truncateTo(long offset);

  /** Writer: empties the log and continues at {@code offset}. Waits for the disk. */
  void resetTo(long offset);

  /** Background: forces all appended records to disk, and returns the offset that follows them. */
  long flush();

  /** Background: flushes, and saves what bounds the next recovery. Cheap if nothing changed. */
  void checkpoint();

  /** Whether {@link #checkpoint} has anything to save. */
  boolean needsCheckpoint();

  /**
   * Background: expires producers, applies retention and compacts, below the watermark. Returns
   * whether the log start or the generation changed.
   */
  boolean maintain(long nowMs);

  /** Whether {@link #rollIfDue} or {@link #maintain} has anything to do. */
  boolean needsMaintenance(long nowMs);

  /**
   * Background, one thread at a time: takes a step of about a megabyte in the search for damage. A
   * pass over the whole log begins once in each interval, and goes on after a restart.
   *
   * @return the bytes read, or 0 if no pass is under way
   */
  long scrub(long nowMs, long intervalMs);

  /** Background: searches about a megabyte for damage, from an offset on. */
  void check(long offset);

  /** For each segment in which any reader has found damage, the first that was found. */
  List<LogDamagedException> damage();

  /** Background: intact batches from an offset on, committed or not, for another's repair. */
  Excerpt excerpt(long offset);

  /**
   * Background: replaces the damaged segment that holds an offset by a new file, with donors'
   * batches in place of the damaged ones. The writer must first roll, if that is the active one.
   *
   * @return false if it is as it was, as when no donor has the batches
   */
  boolean repair(long offset, List<Donor> donors, long nowMs);

  void reconfigure(LogConfig config);

  long startOffset();

  public long endOffset();

  long highWatermark();

  /** Every transaction that begins below this offset has a marker below the watermark. */
  long lastStableOffset();

  /** Whether a producer has a transaction open in this epoch. */
  boolean isInTransaction(long producerId, short epoch);

  /** The offset of a producer's latest marker, or -1. */
  long lastMarkerOffset(long producerId);

  List<ProducerState> producers();

  LatestAbort latestAbort();

  /**
   * The aborted transactions among the records from an offset on.
   *
   * @param toOffset in the same segment and stable; or {@code Long.MAX_VALUE} for as much as one
   *     listing holds
   * @throws org.apache.kafka.common.errors.OffsetOutOfRangeException outside the log
   */
  AbortListing aborts(long fromOffset, long toOffset);

  /** Every record below this offset is on disk. */
  long flushedOffset();

  /**
   * Grows whenever bytes that a reader may hold stop being current. Whoever has seen a look-up
   * answer from the new segments also sees the new generation.
   */
  long generation();

  /** A batch that begins above this offset begins exactly where the one before it ends. */
  long gapsBelowOffset();

  long sizeBytes();

  LogPosition end();

  LogPosition highWatermarkPosition();

  /** Writer: a part of {@link #end()}, without allocation. */
  long endSegmentBaseOffset();

  /** Writer: a part of {@link #end()}, without allocation. */
  int endBytePosition();

  /** Writer: a part of {@link #highWatermarkPosition()}, without allocation. */
  long highWatermarkSegmentBaseOffset();

  /** Writer: a part of {@link #highWatermarkPosition()}, without allocation. */
  int highWatermarkBytePosition();

  /** The newest leader epoch, or -1. */
  int latestEpoch();

  /** The leader epoch under which an offset was written, or -1. */
  int epochAt(long offset);

  /** Answers OffsetForLeaderEpoch by Kafka's rules. */
  EpochEnd endOffsetFor(int leaderEpoch);

  /**
   * Finds the first batch that ends at or after {@code offset}, or else the log end. The result's
   * offset is that batch's base offset.
   *
   * @throws org.apache.kafka.common.errors.OffsetOutOfRangeException outside the log
   */
  LogPosition locate(long offset);

  /**
   * Returns whole batches of one segment, from the one that {@link #locate} finds, all ending below
   * {@code limitOffset}. The caller closes the slice.
   *
   * @param atLeastOneBatch whether to return the first batch even if it exceeds {@code maxBytes}
   * @throws org.apache.kafka.common.errors.OffsetOutOfRangeException outside the log
   */
  public LogSlice read(long offset, long limitOffset, int maxBytes, boolean atLeastOneBatch);

  /** The first record below {@code limitOffset} whose timestamp is at least the given one. */
  Optional<TimedOffset> findByTime(long timestamp, long limitOffset);

  /** The first record that has the largest timestamp below {@code limitOffset}. */
  Optional<TimedOffset> findMaxTimestamp(long limitOffset);

  /**
   * Retains the last segment whose base offset is at most {@code offset}, or returns null if there
   * is none. The caller releases it.
   */
  @Nullable Segment retainSegment(long offset);

  /** Checkpoints and closes, once the writer has stopped. */
  @Override
  void close();
}
