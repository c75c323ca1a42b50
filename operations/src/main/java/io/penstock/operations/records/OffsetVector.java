package io.penstock.operations.records;

import io.penstock.operations.CommandException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.apache.kafka.common.Uuid;

/**
 * An offset in each partition of a topic, which can be written as one word of a URL. So a search is
 * continued from its address, and nothing is remembered for it.
 *
 * <p>The word is, deflated and in Base64: the version (1 byte), a hash of the topic's id (4), the
 * number of partitions (4), and an offset (8) for each.
 */
public final class OffsetVector {
  /** For a partition that was not asked, or did not answer. */
  static final long UNKNOWN = -1;

  private static final int VERSION = 1;
  private static final int MAX_PARTITIONS = 1 << 17;

  private final int topicHash;
  private final long[] offsets;

  OffsetVector(Uuid topicId, long[] offsets) {
    this(topicId.hashCode(), offsets);
  }

  private OffsetVector(int topicHash, long[] offsets) {
    this.topicHash = topicHash;
    this.offsets = offsets;
  }

  public static OffsetVector parse(String word) {
    try (var in =
        new DataInputStream(
            new InflaterInputStream(
                new ByteArrayInputStream(Base64.getUrlDecoder().decode(word))))) {
      int version = in.readByte();
      int topicHash = in.readInt();
      int count = in.readInt();
      if (version != VERSION || count < 0 || count > MAX_PARTITIONS) {
        throw new IOException("version " + version + ", " + count + " partitions");
      }
      long[] offsets = new long[count];
      for (int i = 0; i < count; i++) {
        offsets[i] = in.readLong();
      }
      return new OffsetVector(topicHash, offsets);
    } catch (IOException | IllegalArgumentException e) {
      throw new CommandException("the place in this address is damaged; start the search again", e);
    }
  }

  void requireTopic(Uuid topicId) {
    if (topicHash != topicId.hashCode()) {
      throw new CommandException(
          "this place was in another topic, or in one that has been deleted; start the search again");
    }
  }

  /** A partition that was added since is at its first offset. */
  long of(int partition) {
    return partition < offsets.length ? offsets[partition] : 0;
  }

  @Override
  public String toString() {
    var bytes = new ByteArrayOutputStream();
    try (var out = new DataOutputStream(new DeflaterOutputStream(bytes))) {
      out.writeByte(VERSION);
      out.writeInt(topicHash);
      out.writeInt(offsets.length);
      for (long offset : offsets) {
        out.writeLong(offset);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes.toByteArray());
  }
}
