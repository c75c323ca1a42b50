package io.penstock.rdma.linux;

/** Reaches memory that C allocated. Nothing checks the addresses. */
public final class NativeMemory {
  private static final Binding BINDING = Bindings.get();

  private NativeMemory() {}

  public static int intAt(long address) {
    return BINDING.intAt(address);
  }

  public static long longAt(long address) {
    return BINDING.longAt(address);
  }

  public static String stringAt(long address) {
    return BINDING.stringAt(address);
  }
}
