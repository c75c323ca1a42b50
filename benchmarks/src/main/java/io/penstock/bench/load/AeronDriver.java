package io.penstock.bench.load;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.archive.client.AeronArchive;
import io.aeron.archive.codecs.SourceLocation;
import io.aeron.archive.status.RecordingPos;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.Header;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.status.CountersReader;
import org.jspecify.annotations.Nullable;

/**
 * Drives Aeron IPC, where a topic is a stream and must have its receiver before its sender. With an
 * archive, a record counts as acknowledged once it is recorded: in the page cache, as with Kafka.
 */
final class AeronDriver implements Driver {
  private static final String CHANNEL = "aeron:ipc";

  /** As Penstock's reader naps under such a load. To spin would take the publisher's core. */
  private static final long NAP_NS = 200_000;

  private final Aeron aeron;
  private final @Nullable AeronArchive archive;
  private int lastStream = 1000;

  AeronDriver(Job job) {
    String folder = Objects.requireNonNull(job.settings().get("aeron.dir"));
    aeron = Aeron.connect(new Aeron.Context().aeronDirectoryName(folder));
    archive =
        job.api() == Job.Api.AERON
            ? null
            : AeronArchive.connect(
                new AeronArchive.Context()
                    .aeron(aeron)
                    .controlRequestChannel(CHANNEL)
                    .controlResponseChannel(CHANNEL));
  }

  @Override
  public String createTopic() {
    return Integer.toString(++lastStream);
  }

  @Override
  public void deleteTopic(String topic) {
    if (archive != null) {
      int stream = Integer.parseInt(topic);
      archive.stopRecording(CHANNEL, stream);
      long[] recording = {-1};
      archive.listRecordingsForUri(
          0,
          1,
          CHANNEL,
          stream,
          (control,
              correlation,
              id,
              started,
              stopped,
              start,
              stop,
              term,
              segmentBytes,
              termBytes,
              mtu,
              session,
              streamId,
              stripped,
              original,
              source) -> recording[0] = id);
      while (archive.getStopPosition(recording[0]) == AeronArchive.NULL_POSITION) {
        Load.yieldCore();
      }
      archive.purgeRecording(recording[0]);
    }
  }

  @Override
  public Sender sender(String topic, Tuning tuning) {
    int stream = Integer.parseInt(topic);
    ExclusivePublication publication = aeron.addExclusivePublication(CHANNEL, stream);
    CountersReader counters = aeron.countersReader();
    int recorded = archive == null ? -1 : record(archive, publication);
    var buffer = new UnsafeBuffer(new byte[0]);
    return new Sender() {
      @Override
      public void send(byte[] value) {
        buffer.wrap(value);
        for (long result; (result = publication.offer(buffer)) < 0; Load.yieldCore()) {
          if (result == Publication.CLOSED || result == Publication.MAX_POSITION_EXCEEDED) {
            throw new IllegalStateException("Aeron refused a message: " + result);
          }
        }
      }

      @Override
      public void sendNow(byte[] value) {
        send(value);
      }

      @Override
      public void sync() {
        while (recorded >= 0 && counters.getCounterValue(recorded) < publication.position()) {
          Load.yieldCore();
        }
      }

      @Override
      public void close() {
        publication.close();
      }
    };
  }

  @Override
  public Receiver receiver(String topic, Tuning tuning) {
    return new Subscriber(aeron.addSubscription(CHANNEL, Integer.parseInt(topic)));
  }

  @Override
  public void close() {
    if (archive != null) {
      archive.close();
    }
    aeron.close();
  }

  /** Starts recording, and returns the counter that holds the recorded position. */
  private int record(AeronArchive archive, Publication publication) {
    archive.startRecording(CHANNEL, publication.streamId(), SourceLocation.LOCAL);
    while (true) {
      int counter =
          RecordingPos.findCounterIdBySession(
              aeron.countersReader(), publication.sessionId(), archive.archiveId());
      if (counter != CountersReader.NULL_COUNTER_ID) {
        return counter;
      }
      archive.checkForErrorResponse();
      Load.yieldCore();
    }
  }

  private static final class Subscriber implements Receiver, FragmentHandler {
    private final Subscription subscription;
    private Records.Check check = new Records.Check(0);

    Subscriber(Subscription subscription) {
      this.subscription = subscription;
    }

    @Override
    public void poll(Records.Check check, Duration timeout) {
      this.check = check;
      if (subscription.poll(this, 5000) == 0) {
        LockSupport.parkNanos(Math.min(NAP_NS, timeout.toNanos()));
      }
    }

    @Override
    public void onFragment(DirectBuffer buffer, int start, int length, Header header) {
      check.accept(
          0,
          buffer.getLong(start, ByteOrder.BIG_ENDIAN),
          buffer.getLong(start + length - Long.BYTES, ByteOrder.BIG_ENDIAN),
          length);
    }

    @Override
    public void close() {
      subscription.close();
    }
  }
}
