package io.penstock.rdma.linux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A non-blocking Unix socket that keeps message boundaries and can pass a descriptor. Its name is
 * either a file or abstract. Any user in its network namespace can reach an abstract one, which
 * vanishes with its process.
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

  // What a struct msghdr points to lies behind it: a struct iovec, a struct cmsghdr and the data.
  private static final int VECTOR = MSGHDR_BYTES;
  private static final int CONTROL = VECTOR + 2 * Long.BYTES;
  private static final int DATA = CONTROL + CONTROL_BYTES;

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
    return listenAt("\0" + name, "listen on a Unix socket");
  }

  /** Makes a file and listens there. The file outlives the socket. */
  public static UnixSocket listen(Path file) {
    try (Descriptor folder = openFolderOf(file)) {
      return listenAt(addressOf(file, folder), "make a socket in " + file.getParent());
    }
  }

  /** Connects to an abstract name; empty if nothing listens there. */
  public static Optional<UnixSocket> connect(String name) {
    return connectTo("\0" + name, "connect to a Unix socket");
  }

  /** Connects to a file; empty if it is missing, or nothing listens there. */
  public static Optional<UnixSocket> connect(Path file) {
    if (Files.notExists(file)) {
      return Optional.empty();
    }
    try (Descriptor folder = openFolderOf(file)) {
      return connectTo(addressOf(file, folder), "connect to " + file);
    }
  }

  private static Descriptor openFolderOf(Path file) {
    return Descriptor.openFolder(requireNonNull(file.toAbsolutePath().getParent()));
  }

  /** An address has room for 108 bytes, which the path of a container's volume can exceed. */
  private static String addressOf(Path file, Descriptor folder) {
    return "/proc/self/fd/" + folder.number() + "/" + file.getFileName();
  }

  private static UnixSocket listenAt(String address, String action) {
    UnixSocket socket = create();
    if (socket.withAddress(Libc.BIND, address) < 0
        || (int) Libc.LISTEN.call(socket.number(), BACKLOG) < 0) {
      int errno = NativeFunction.errno();
      socket.close();
      throw Errno.failure(action, errno);
    }
    return socket;
  }

  private static Optional<UnixSocket> connectTo(String address, String action) {
    UnixSocket socket = create();
    if (socket.withAddress(Libc.CONNECT, address) == 0) {
      return Optional.of(socket);
    }
    int errno = NativeFunction.errno();
    socket.close();
    if (errno == Errno.ECONNREFUSED || errno == Errno.ENOENT) {
      return Optional.empty();
    }
    throw Errno.failure(action, errno);
  }

  private static UnixSocket create() {
    return new UnixSocket(
        Libc.SOCKET.call(AF_UNIX, SOCK_SEQPACKET | FLAGS, 0), "create a Unix socket");
  }

  private int withAddress(NativeFunction function, String name) {
    byte[] path = name.getBytes(UTF_8);
    try (Struct address = Struct.allocate(SUN_PATH + path.length)) {
      address.putShort(0, AF_UNIX);
      address.from(SUN_PATH).put(path);
      return (int) function.call(number(), address.address(), address.lengthBytes());
    }
  }

  public int number() {
    return descriptor.number();
  }

  /** The process that connected, as the kernel vouches for it. */
  public PeerProcess peer() {
    try (Struct pidUidGid = Struct.allocate(3 * Integer.BYTES);
        Struct length = Struct.allocate(Integer.BYTES)) {
      length.putInt(0, pidUidGid.lengthBytes());
      Errno.check(
          Libc.GETSOCKOPT.call(
              number(), SOL_SOCKET, SO_PEERCRED, pidUidGid.address(), length.address(), 0),
          "identify the peer of a Unix socket");
      return new PeerProcess(pidUidGid.getInt(0), pidUidGid.getInt(Integer.BYTES));
    }
  }

  /** Takes the next waiting connection, if there is one. */
  public @Nullable UnixSocket accept() {
    long result = Libc.ACCEPT4.call(number(), 0, 0, FLAGS);
    return wouldBlock(result) ? null : new UnixSocket(result, "accept on a Unix socket");
  }

  /** Sends a message, and a copy of {@code attached}; returns false if the socket is full. */
  public boolean send(byte[] bytes, @Nullable Descriptor attached) {
    try (Struct header = header(bytes.length, attached != null)) {
      header.from(DATA).put(bytes);
      if (attached != null) {
        header.putLong(CONTROL, CONTROL_BYTES);
        header.putInt(CONTROL + CMSG_LEVEL, SOL_SOCKET);
        header.putInt(CONTROL + CMSG_TYPE, SCM_RIGHTS);
        header.putInt(CONTROL + CMSG_DATA, attached.number());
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
    try (Struct header = header(MAX_MESSAGE_BYTES, withDescriptor)) {
      long result = Libc.RECVMSG.call(number(), header.address(), MSG_CMSG_CLOEXEC);
      if (wouldBlock(result)) {
        return null;
      }
      int length = Errno.check(result, "receive on a Unix socket");
      Descriptor attached = null;
      if (header.getLong(MSG_CONTROLLEN) >= CONTROL_BYTES) {
        attached = new Descriptor(header.getInt(CONTROL + CMSG_DATA));
      } else if (withDescriptor && (header.getInt(MSG_FLAGS) & MSG_CTRUNC) != 0) {
        throw Errno.failure("receive a descriptor", Errno.EMFILE);
      } else if (length == 0) {
        throw new TransportException(Reason.FAILED, "the peer closed the shared-memory socket");
      }
      byte[] bytes = new byte[length];
      header.from(DATA).get(bytes);
      return new Message(ByteBuffer.wrap(bytes), attached);
    }
  }

  /** Waits until there is a message or the peer has gone. It may return early. */
  public void awaitReadable(int timeoutMs) {
    Descriptor.awaitReadable(number(), timeoutMs);
  }

  private static Struct header(int dataBytes, boolean withControl) {
    Struct header = Struct.allocate(DATA + dataBytes);
    header.putLong(MSG_IOV, header.address() + VECTOR);
    header.putLong(MSG_IOVLEN, 1);
    header.putLong(VECTOR, header.address() + DATA);
    header.putLong(VECTOR + Long.BYTES, dataBytes);
    if (withControl) {
      header.putLong(MSG_CONTROL, header.address() + CONTROL);
      header.putLong(MSG_CONTROLLEN, CONTROL_BYTES);
    }
    return header;
  }

  private static boolean wouldBlock(long result) {
    return (int) result < 0 && NativeFunction.errno() == Errno.EAGAIN;
  }

  @Override
  public void close() {
    descriptor.close();
  }
}
