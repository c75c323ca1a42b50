package io.penstock.rdma.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Zeroed memory for C's structures, aligned as {@code malloc} does, in the processor's byte order.
 *
 * <p>The collector frees it, and does not know of an address that C was given. So keep it in a
 * field, or in a {@code try} block for as long as C uses it.
 */
public final class Struct implements AutoCloseable {
  private final ByteBuffer bytes;
  private final long address;

  private Struct(ByteBuffer bytes, long address) {
    this.bytes = bytes;
    this.address = address;
  }

  public static Struct allocate(int lengthBytes) {
    return allocate(lengthBytes, Bindings.get());
  }

  /** For a binding that is still being loaded. */
  static Struct allocate(int lengthBytes, Binding binding) {
    ByteBuffer bytes = ByteBuffer.allocateDirect(lengthBytes).order(ByteOrder.nativeOrder());
    return new Struct(bytes, binding.addressOf(bytes));
  }

  /** A C string. */
  static Struct of(String text) {
    byte[] encoded = text.getBytes(UTF_8);
    Struct string = allocate(encoded.length + 1);
    string.bytes.put(0, encoded);
    return string;
  }

  public long address() {
    return address;
  }

  public int lengthBytes() {
    return bytes.capacity();
  }

  /** A big-endian buffer over the bytes from {@code at} on. */
  public ByteBuffer from(int at) {
    return bytes.slice(at, bytes.capacity() - at);
  }

  public byte getByte(int at) {
    return bytes.get(at);
  }

  public short getShort(int at) {
    return bytes.getShort(at);
  }

  public int getInt(int at) {
    return bytes.getInt(at);
  }

  public long getLong(int at) {
    return bytes.getLong(at);
  }

  public void putByte(int at, int value) {
    bytes.put(at, (byte) value);
  }

  public void putShort(int at, int value) {
    bytes.putShort(at, (short) value);
  }

  public void putInt(int at, int value) {
    bytes.putInt(at, value);
  }

  public void putLong(int at, long value) {
    bytes.putLong(at, value);
  }

  /** Keeps the memory from the collector up to here. */
  @Override
  @SuppressWarnings("ReachabilityFenceUsage") // The try block of the caller has the finally.
  public void close() {
    Reference.reachabilityFence(bytes);
  }
}
