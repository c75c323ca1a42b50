package io.penstock.rdma.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A non-blocking Unix socket that keeps message boundaries and can pass a descriptor. Its name is
 * abstract: any user can reach it, and it vanishes with its process.
 */
public final class UnixSocket implements AutoCloseable {
  static final int AF_UNIX = 1;
  static final int SOCK_SEQPACKET = 5;
  static final int SOL_SOCKET = 1;
  static final int SO_PEERCRED = 17;
  static final int SCM_RIGHTS = 1;
  static final int MSG_CTRUNC = 8;
  static final int MSG_NOSIGNAL = 0x4000;
  static final int MSG_CMSG_CLOEXEC = 0x40000000;

  static final int SUN_PATH = 2;
  static final int MSGHDR_BYTES = 56;
  static final int MSG_IOV = 16;
  static final int MSG_IOVLEN = 24;
  static final int MSG_CONTROL = 32;
  static final int MSG_CONTROLLEN = 40;
  static final int MSG_FLAGS = 48;
  static final int CMSG_LEVEL = 8;
  static final int CMSG_TYPE = 12;
  static final int CMSG_DATA = 16;

  // Unpadded, so that the kernel finds room for one descriptor and no more.
  private static final int CONTROL_BYTES = CMSG_DATA + Integer.BYTES;
  private static final int FLAGS = Libc.O_NONBLOCK | Libc.O_CLOEXEC;
  private static final int BACKLOG = 1024;
  private static final int MAX_MESSAGE_BYTES = 64;

  private final Descriptor descriptor;

  /** A received message. Its receiver owns the descriptor. */
  public record Message(ByteBuffer bytes, @Nullable Descriptor descriptor) {}

  private UnixSocket(long result, String action) {
    this.descriptor = new Descriptor(Errno.check(result, action));
  }

  /** Listens under an abstract name. */
  public static UnixSocket listen(String name) {
    UnixSocket socket = create();
    if (socket.withAddress(Libc.BIND, name) < 0
        || (int) Libc.LISTEN.call(socket.number(), BACKLOG) < 0) {
      int errno = NativeFunction.errno();
      socket.close();
      throw Errno.failure("listen on a Unix socket", errno);
    }
    return socket;
  }

  /** Connects to an abstract name; empty if nothing listens there. */
  public static Optional<UnixSocket> connect(String name) {
    UnixSocket socket = create();
    if (socket.withAddress(Libc.CONNECT, name) == 0) {
      return Optional.of(socket);
    }
    int errno = NativeFunction.errno();
    socket.close();
    if (errno == Errno.ECONNREFUSED) {
      return Optional.empty();
    }
    throw Errno.failure("connect to a Unix socket", errno);
  }

  private static UnixSocket create() {
    return new UnixSocket(
        Libc.SOCKET.call(AF_UNIX, SOCK_SEQPACKET | FLAGS, 0), "create a Unix socket");
  }

  private int withAddress(NativeFunction function, String name) {
    byte[] path = ("\0" + name).getBytes(UTF_8);
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment address = arena.allocate(SUN_PATH + (long) path.length, Short.BYTES);
      address.set(JAVA_SHORT, 0, (short) AF_UNIX);
      MemorySegment.copy(path, 0, address, JAVA_BYTE, SUN_PATH, path.length);
      return (int) function.call(number(), address.address(), address.byteSize());
    }
  }

  public int number() {
    return descriptor.number();
  }

  /** The process that connected, as the kernel vouches for it. */
  public PeerProcess peer() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment pidUidGid = arena.allocate(JAVA_INT, 3);
      MemorySegment length = arena.allocateFrom(JAVA_INT, (int) pidUidGid.byteSize());
      Errno.check(
          Libc.GETSOCKOPT.call(
              number(), SOL_SOCKET, SO_PEERCRED, pidUidGid.address(), length.address(), 0),
          "identify the peer of a Unix socket");
      return new PeerProcess(pidUidGid.getAtIndex(JAVA_INT, 0), pidUidGid.getAtIndex(JAVA_INT, 1));
    }
  }

  /** Takes the next waiting connection, if there is one. */
  public @Nullable UnixSocket accept() {
    long result = Libc.ACCEPT4.call(number(), 0, 0, FLAGS);
    return wouldBlock(result) ? null : new UnixSocket(result, "accept on a Unix socket");
  }

  /** Sends a message, and a copy of {@code attached}; returns false if the socket is full. */
  public boolean send(byte[] bytes, @Nullable Descriptor attached) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment header = header(arena, arena.allocateFrom(JAVA_BYTE, bytes));
      if (attached != null) {
        MemorySegment control = addControl(arena, header);
        control.set(JAVA_LONG, 0, CONTROL_BYTES);
        control.set(JAVA_INT, CMSG_LEVEL, SOL_SOCKET);
        control.set(JAVA_INT, CMSG_TYPE, SCM_RIGHTS);
        control.set(JAVA_INT, CMSG_DATA, attached.number());
      }
      long result = Libc.SENDMSG.call(number(), header.address(), MSG_NOSIGNAL);
      return !wouldBlock(result) && Errno.check(result, "send on a Unix socket") > 0;
    }
  }

  /**
   * Takes the next message, if there is one.
   *
   * @param withDescriptor whether to accept a descriptor; the kernel drops those that are refused
   * @throws TransportException if the peer has closed the socket
   */
  public @Nullable Message receive(boolean withDescriptor) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment data = arena.allocate(MAX_MESSAGE_BYTES);
      MemorySegment header = header(arena, data);
      MemorySegment control = withDescriptor ? addControl(arena, header) : MemorySegment.NULL;
      long result = Libc.RECVMSG.call(number(), header.address(), MSG_CMSG_CLOEXEC);
      if (wouldBlock(result)) {
        return null;
      }
      int length = Errno.check(result, "receive on a Unix socket");
      Descriptor attached = null;
      if (header.get(JAVA_LONG, MSG_CONTROLLEN) >= CONTROL_BYTES) {
        attached = new Descriptor(control.get(JAVA_INT, CMSG_DATA));
      } else if (withDescriptor && (header.get(JAVA_INT, MSG_FLAGS) & MSG_CTRUNC) != 0) {
        throw Errno.failure("receive a descriptor", Errno.EMFILE);
      } else if (length == 0) {
        throw new TransportException(Reason.FAILED, "the peer closed the shared-memory socket");
      }
      return new Message(ByteBuffer.wrap(data.asSlice(0, length).toArray(JAVA_BYTE)), attached);
    }
  }

  /** Waits until there is a message or the peer has gone. It may return early. */
  public void awaitReadable(int timeoutMs) {
    Descriptor.awaitReadable(number(), timeoutMs);
  }

  private static MemorySegment header(Arena arena, MemorySegment data) {
    MemorySegment vector = arena.allocateFrom(JAVA_LONG, data.address(), data.byteSize());
    MemorySegment header = arena.allocate(MSGHDR_BYTES, Long.BYTES);
    header.set(JAVA_LONG, MSG_IOV, vector.address());
    header.set(JAVA_LONG, MSG_IOVLEN, 1);
    return header;
  }

  private static MemorySegment addControl(Arena arena, MemorySegment header) {
    MemorySegment control = arena.allocate(CONTROL_BYTES, Long.BYTES);
    header.set(JAVA_LONG, MSG_CONTROL, control.address());
    header.set(JAVA_LONG, MSG_CONTROLLEN, CONTROL_BYTES);
    return control;
  }

  private static boolean wouldBlock(long result) {
    return (int) result < 0 && NativeFunction.errno() == Errno.EAGAIN;
  }

  @Override
  public void close() {
    descriptor.close();
  }
}
