package io.penstock.link.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * Reads the types of Kafka's flexible versions. A message that is short, or whose counts exceed its
 * size, throws {@link BufferUnderflowException} before anything is allocated for it.
 */
public final class WireReader {
  private final ByteBuffer buffer;

  /** Reads from the buffer's position, and moves it. */
  public WireReader(ByteBuffer buffer) {
    this.buffer = buffer;
  }

  /** All that is left, for a caller with a parser of its own. */
  public ByteBuffer rest() {
    return buffer.slice();
  }

  public boolean bool() {
    return buffer.get() != 0;
  }

  byte int8() {
    return buffer.get();
  }

  public short int16() {
    return buffer.getShort();
  }

  public int int32() {
    return buffer.getInt();
  }

  public long int64() {
    return buffer.getLong();
  }

  public Uuid uuid() {
    return new Uuid(int64(), int64());
  }

  /** A null string reads as empty. */
  public String string() {
    return UTF_8.decode(bytes()).toString();
  }

  /** A string as versions before the flexible ones wrote it. */
  public String legacyString() {
    return UTF_8.decode(take(int16())).toString();
  }

  /** A view of a byte field. Null reads as empty. */
  public ByteBuffer bytes() {
    return take(count());
  }

  /** A null array reads as empty. */
  public <T> List<T> array(Supplier<T> element) {
    List<T> elements = new ArrayList<>();
    forEach(() -> elements.add(element.get()));
    return elements;
  }

  /** Runs {@code element} once for each element of an array. */
  public void forEach(Runnable element) {
    for (int left = count(); left > 0; left--) {
      element.run();
    }
  }

  /** Skips the tagged fields that end a structure. */
  public void end() {
    endAndFind(-1);
  }

  /** Skips the tagged fields that end a structure, and says whether one had this tag. */
  public boolean endAndFind(int tag) {
    return endAndRead(tag) != null;
  }

  /** Skips the tagged fields that end a structure, and yields the one with this tag, if any. */
  @Nullable WireReader endAndRead(int tag) {
    WireReader found = null;
    for (int left = unsignedVarint(); left > 0; left--) {
      boolean wanted = unsignedVarint() == tag;
      ByteBuffer field = take(unsignedVarint());
      found = wanted ? new WireReader(field) : found;
    }
    return found;
  }

  private int count() {
    int count = unsignedVarint() - 1;
    if (count < -1 || count > buffer.remaining()) {
      throw new BufferUnderflowException();
    }
    return Math.max(count, 0);
  }

  private int unsignedVarint() {
    int value = 0;
    for (int shift = 0; shift < Integer.SIZE; shift += 7) {
      byte next = buffer.get();
      value |= (next & 0x7f) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw new BufferUnderflowException();
  }

  private ByteBuffer take(int length) {
    if (length < 0 || length > buffer.remaining()) {
      throw new BufferUnderflowException();
    }
    ByteBuffer view = buffer.slice(buffer.position(), length);
    buffer.position(buffer.position() + length);
    return view;
  }
}
