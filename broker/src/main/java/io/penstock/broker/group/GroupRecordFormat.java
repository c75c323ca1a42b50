package io.penstock.broker.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.broker.group.GroupRecord.StoredGeneration;
import io.penstock.broker.group.GroupRecord.StoredMember;
import io.penstock.broker.group.GroupRecord.StoredOffset;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.jspecify.annotations.Nullable;

/**
 * The keys and values of the offsets topic. They are Kafka's, so tools that read the topic work.
 *
 * <pre>
 * offset key        i16 1 | str group | str topic | i32 partition
 * offset value      i16 version 4 | i64 offset | i32 leader epoch | uvarint length + 1, metadata |
 *                   i64 committed at | uvarint count of (uvarint tag, uvarint length, bytes)
 *                     tag 0: topic id, 16 bytes      tag 32000: i64 expires at
 * generation key    i16 2 | str group
 * generation value  i16 version 3 | str protocol type | i32 generation | str? protocol |
 *                   str? leader | i64 changed at | i32 count of members
 *   member          str id | str? instance id | str client id | str host |
 *                   i32 rebalance timeout | i32 session timeout | bytes subscription | bytes assignment
 *
 * str: i16 length, UTF-8; -1 for null.  bytes: i32 length, bytes.  Big-endian. Times in epoch ms.
 * </pre>
 */
final class GroupRecordFormat {
  /** A key and value as the log holds them. */
  record Encoded(ByteBuffer key, @Nullable ByteBuffer value) {
    int sizeBytes() {
      return key.remaining() + (value == null ? 0 : value.remaining());
    }
  }

  private static final short OFFSET_KEY = 1;
  private static final short GENERATION_KEY = 2;
  private static final short OFFSET_VERSION = 4;
  private static final short GENERATION_VERSION = 3;
  private static final int TOPIC_ID_TAG = 0;
  private static final int EXPIRY_TAG = 32000;

  /** More than the fixed-size fields and length prefixes of any key, value or member. */
  private static final int FIXED_BYTES = 72;

  private GroupRecordFormat() {}

  /** Whether a {@code str} can hold the text. Malformed UTF-8 grows when it is decoded. */
  static boolean fits(@Nullable String text) {
    return text == null
        || maxBytes(text) <= Short.MAX_VALUE
        || text.getBytes(UTF_8).length <= Short.MAX_VALUE;
  }

  /** An upper bound on the encoded size of a generation. */
  static long maxBytes(StoredGeneration generation) {
    long bytes =
        (long) FIXED_BYTES
            + maxBytes(generation.protocolType())
            + maxBytes(generation.protocol())
            + maxBytes(generation.leaderId());
    for (StoredMember member : generation.members()) {
      bytes += FIXED_BYTES + maxBytes(member.id()) + maxBytes(member.instanceId());
      bytes += maxBytes(member.origin().clientId()) + maxBytes(member.origin().host());
      bytes += (long) member.subscription().remaining() + member.assignment().remaining();
    }
    return bytes;
  }

  static Encoded encode(GroupRecord record) {
    return switch (record) {
      case GroupRecord.Offset(String groupId, TopicPartition partition, StoredOffset value) -> {
        ByteBuffer key =
            ByteBuffer.allocate(FIXED_BYTES + maxBytes(groupId) + maxBytes(partition.topic()));
        putString(key.putShort(OFFSET_KEY), groupId);
        putString(key, partition.topic());
        yield new Encoded(
            key.putInt(partition.partition()).flip(), value == null ? null : encodeOffset(value));
      }
      case GroupRecord.Generation(String groupId, StoredGeneration value) -> {
        ByteBuffer key = ByteBuffer.allocate(FIXED_BYTES + maxBytes(groupId));
        putString(key.putShort(GENERATION_KEY), groupId);
        yield new Encoded(key.flip(), value == null ? null : encodeGeneration(value));
      }
    };
  }

  /**
   * Decodes a record, or returns null for a kind of key that a later release added.
   *
   * @throws CorruptRecordException if the record is malformed, or its value has an unknown version
   */
  static @Nullable GroupRecord decode(Encoded encoded) {
    ByteBuffer key = encoded.key().duplicate();
    ByteBuffer value = encoded.value() == null ? null : encoded.value().duplicate();
    try {
      return switch (key.getShort()) {
        case OFFSET_KEY ->
            new GroupRecord.Offset(
                getString(key),
                new TopicPartition(getString(key), key.getInt()),
                value == null ? null : decodeOffset(value));
        case GENERATION_KEY ->
            new GroupRecord.Generation(
                getString(key), value == null ? null : decodeGeneration(value));
        default -> null;
      };
    } catch (BufferUnderflowException e) {
      throw new CorruptRecordException("A record of the offsets topic ends too early", e);
    }
  }

  private static ByteBuffer encodeOffset(StoredOffset offset) {
    byte[] metadata = offset.metadata().getBytes(UTF_8);
    boolean expires = offset.expiresAtMs() != StoredOffset.NO_EXPIRY;
    ByteBuffer out = ByteBuffer.allocate(FIXED_BYTES + metadata.length);
    out.putShort(OFFSET_VERSION).putLong(offset.offset()).putInt(offset.leaderEpoch());
    putVarint(out, metadata.length + 1).put(metadata).putLong(offset.committedAtMs());
    putVarint(out, expires ? 2 : 1);
    putVarint(putVarint(out, TOPIC_ID_TAG), 2 * Long.BYTES)
        .putLong(offset.topicId().getMostSignificantBits())
        .putLong(offset.topicId().getLeastSignificantBits());
    if (expires) {
      putVarint(putVarint(out, EXPIRY_TAG), Long.BYTES).putLong(offset.expiresAtMs());
    }
    return out.flip();
  }

  private static StoredOffset decodeOffset(ByteBuffer in) {
    checkVersion(in, OFFSET_VERSION);
    long offset = in.getLong();
    int leaderEpoch = in.getInt();
    String metadata = new String(take(in, getVarint(in) - 1), UTF_8);
    long committedAtMs = in.getLong();
    Uuid topicId = Uuid.ZERO_UUID;
    long expiresAtMs = StoredOffset.NO_EXPIRY;
    for (int tags = getVarint(in); tags > 0; tags--) {
      int tag = getVarint(in);
      ByteBuffer field = ByteBuffer.wrap(take(in, getVarint(in)));
      if (tag == TOPIC_ID_TAG) {
        topicId = new Uuid(field.getLong(), field.getLong());
      } else if (tag == EXPIRY_TAG) {
        expiresAtMs = field.getLong();
      }
    }
    return new StoredOffset(topicId, offset, leaderEpoch, metadata, committedAtMs, expiresAtMs);
  }

  private static ByteBuffer encodeGeneration(StoredGeneration generation) {
    ByteBuffer out = ByteBuffer.allocate(Math.toIntExact(maxBytes(generation)));
    putString(out.putShort(GENERATION_VERSION), generation.protocolType());
    putString(out.putInt(generation.generation()), generation.protocol());
    putString(out, generation.leaderId());
    out.putLong(generation.changedAtMs()).putInt(generation.members().size());
    for (StoredMember member : generation.members()) {
      putString(out, member.id());
      putString(out, member.instanceId());
      putString(out, member.origin().clientId());
      putString(out, member.origin().host());
      out.putInt(member.rebalanceTimeoutMs()).putInt(member.sessionTimeoutMs());
      out.putInt(member.subscription().remaining()).put(member.subscription().duplicate());
      out.putInt(member.assignment().remaining()).put(member.assignment().duplicate());
    }
    return out.flip();
  }

  private static StoredGeneration decodeGeneration(ByteBuffer in) {
    checkVersion(in, GENERATION_VERSION);
    String protocolType = getString(in);
    int generation = in.getInt();
    String protocol = getNullableString(in);
    String leaderId = getNullableString(in);
    long changedAtMs = in.getLong();
    List<StoredMember> members = new ArrayList<>();
    for (int count = in.getInt(); count > 0; count--) {
      members.add(
          new StoredMember(
              getString(in),
              getNullableString(in),
              new ClientOrigin(getString(in), getString(in)),
              in.getInt(),
              in.getInt(),
              ByteBuffer.wrap(take(in, in.getInt())),
              ByteBuffer.wrap(take(in, in.getInt()))));
    }
    return new StoredGeneration(protocolType, generation, protocol, leaderId, changedAtMs, members);
  }

  private static void checkVersion(ByteBuffer in, short expected) {
    short version = in.getShort();
    if (version != expected) {
      throw new CorruptRecordException(
          "A record of the offsets topic has version %d, and this release reads only %d. Run the release that wrote it."
              .formatted(version, expected));
    }
  }

  private static int maxBytes(@Nullable String text) {
    return text == null ? 0 : 3 * text.length();
  }

  private static void putString(ByteBuffer out, @Nullable String text) {
    if (text == null) {
      out.putShort((short) -1);
      return;
    }
    byte[] bytes = text.getBytes(UTF_8);
    if (bytes.length > Short.MAX_VALUE) {
      throw new IllegalArgumentException("A string of " + bytes.length + " bytes can't be stored");
    }
    out.putShort((short) bytes.length).put(bytes);
  }

  private static String getString(ByteBuffer in) {
    return new String(take(in, in.getShort()), UTF_8);
  }

  private static @Nullable String getNullableString(ByteBuffer in) {
    short length = in.getShort();
    return length == -1 ? null : new String(take(in, length), UTF_8);
  }

  private static byte[] take(ByteBuffer in, int length) {
    if (length < 0 || length > in.remaining()) {
      throw new BufferUnderflowException();
    }
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }

  private static ByteBuffer putVarint(ByteBuffer out, int value) {
    int rest = value;
    for (; (rest & ~0x7f) != 0; rest >>>= 7) {
      out.put((byte) (rest | 0x80));
    }
    return out.put((byte) rest);
  }

  private static int getVarint(ByteBuffer in) {
    int value = 0;
    for (int shift = 0; shift < Integer.SIZE; shift += 7) {
      byte next = in.get();
      value |= (next & 0x7f) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw new CorruptRecordException("A record of the offsets topic has an overlong number");
  }
}
