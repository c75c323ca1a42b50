package io.penstock.link.onesided;

import io.penstock.link.Link;
import io.penstock.link.Transport;
import io.penstock.link.TransportUnavailableException;
import io.penstock.link.TransportUnavailableException.Reason;
import io.penstock.link.wire.ErrorCodes;
import io.penstock.protocol.Words;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.OpenSlots;
import io.penstock.protocol.control.ControlRequest.Seen;
import io.penstock.protocol.control.ControlRequest.SlotPartition;
import io.penstock.protocol.slot.SlotLayout;
import io.penstock.protocol.slot.SlotResult;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.TransportException;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * A member's offset slots for one generation, numbered as the partitions it asked for.
 *
 * <p>A commit is a request, which the coordinator finds even if this process dies the next moment.
 * It has taken effect only once {@link #storedOffset} says so. A slot and OffsetCommit are not
 * ordered against each other: let the commits of one kind finish before making one of the other.
 */
public final class OffsetSlots implements Link {
  private final LinkSession session;
  private final int lease;
  private final RemoteRegion slots;
  private final ReadBuffer feedback;
  private final long[] words;
  private final SlotResult result;

  private OffsetSlots(LinkSession session, Granted granted, int count) {
    this.session = session;
    lease = granted.lease();
    slots = session.attach(granted, SlotLayout.VERSION);
    feedback = session.endpoint().allocateReadBuffer(SlotLayout.feedbackBytes(count));
    words = new long[count];
    result = new SlotResult(count);
  }

  static OffsetSlots open(
      LinkSession session, ConsumerGroupMetadata member, List<TopicPartition> partitions) {
    if (!session.endpoint().supportsAtomics()) {
      throw new TransportUnavailableException(Reason.UNSUPPORTED, "the device has no atomics");
    }
    var request =
        new OpenSlots(
            member.groupId(),
            member.memberId(),
            member.groupInstanceId().orElse(null),
            member.generationId(),
            partitions.stream().map(p -> new SlotPartition(p.topic(), p.partition())).toList());
    Granted granted = session.control().ask(request, Granted.class).join();
    return new OffsetSlots(session, granted, partitions.size());
  }

  @Override
  public Transport transport() {
    return session.transport();
  }

  /** Whether a slot can take a commit: one that moves forward, with numbers that fit a word. */
  public boolean accepts(int slot, long offset, int leaderEpoch) {
    return offset > requestedOffset(slot) && SlotLayout.fits(offset, leaderEpoch);
  }

  /** Posts a compare-and-swap of a commit that the slot {@link #accepts}, without waiting. */
  public void commit(int slot, long offset, int leaderEpoch) {
    long word = SlotLayout.word(offset, leaderEpoch);
    session.enter();
    try {
      slots.postCompareAndSwap(SlotLayout.requestPosition(words.length, slot), words[slot], word);
      words[slot] = word;
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  /** The last offset committed to a slot, or -1. */
  public long requestedOffset(int slot) {
    return SlotLayout.offset(words[slot]);
  }

  /** The last offset of a slot that {@link #poll} has seen stored, or -1. */
  public long storedOffset(int slot) {
    return SlotLayout.offset(result.stored(slot));
  }

  /**
   * Reads the coordinator's latest result. Call it only while a commit is unanswered.
   *
   * @param urgent whether to have the coordinator sweep now rather than within milliseconds
   * @throws org.apache.kafka.common.KafkaException with OffsetCommit's error once the slots have
   *     ended. {@link #storedOffset} is then final, and every later commit has failed.
   */
  public void poll(boolean urgent) {
    session.enter();
    try {
      int origin = slots.read(0, SlotLayout.feedbackBytes(words.length), feedback, 0);
      result.readFrom(feedback.view(), origin);
      if (result.errorCode() != 0) {
        throw ErrorCodes.toException(result.errorCode(), "The coordinator refused the commit");
      }
      if (urgent || Words.get(feedback.view(), origin + SlotLayout.SLEEPING) != 0) {
        session.endpoint().ringDoorbell();
      }
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  @Override
  public boolean armWakeup(Runnable wakeup) {
    session.control().onWake(wakeup);
    session.control().await(List.of(new Seen(lease, result.sequence())));
    return !session.hasFailed();
  }

  /** Ends the slots, once the commits posted so far have arrived. The coordinator sweeps them. */
  @Override
  public void close() {
    if (session.tryEnter()) {
      try {
        session.endpoint().flush();
      } catch (TransportException e) {
        // Nobody was told that those commits were stored.
      } finally {
        session.leave();
      }
    }
    session.close();
  }
}
