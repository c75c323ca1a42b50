package io.penstock.rdma.linux;

import java.util.NoSuchElementException;
import java.util.function.ToLongFunction;

/** The C library's functions, and flags that several classes use. */
final class Libc {
  private static final ToLongFunction<String> SYMBOLS = Bindings.get().libc();

  static final NativeFunction ACCEPT4 = find("accept4");
  static final NativeFunction BIND = find("bind");
  static final NativeFunction CLOSE = find("close");
  static final NativeFunction CONNECT = find("connect");
  static final NativeFunction EPOLL_CREATE1 = find("epoll_create1");
  static final NativeFunction EPOLL_CTL = find("epoll_ctl");
  static final NativeFunction EPOLL_WAIT = find("epoll_wait");
  static final NativeFunction EVENTFD = find("eventfd");
  static final NativeFunction EVENTFD_WRITE = find("eventfd_write");
  static final NativeFunction FCHMOD = find("fchmod");
  static final NativeFunction FCNTL = find("fcntl");
  static final NativeFunction FTRUNCATE = find("ftruncate");
  static final NativeFunction GETEUID = find("geteuid");
  static final NativeFunction GETPAGESIZE = find("getpagesize");
  static final NativeFunction GETRLIMIT = find("getrlimit");
  static final NativeFunction GETSOCKOPT = find("getsockopt");
  static final NativeFunction LISTEN = find("listen");
  static final NativeFunction LSEEK = find("lseek");
  static final NativeFunction MEMFD_CREATE = find("memfd_create");
  static final NativeFunction MMAP = find("mmap");
  static final NativeFunction MUNMAP = find("munmap");
  static final NativeFunction OPEN = find("open");
  static final NativeFunction POLL = find("poll");
  static final NativeFunction RECV = find("recv");
  static final NativeFunction RECVMSG = find("recvmsg");
  static final NativeFunction SEND = find("send");
  static final NativeFunction SENDMSG = find("sendmsg");
  static final NativeFunction SOCKET = find("socket");
  static final NativeFunction STRERROR = find("strerror");

  // Sockets, eventfds and epoll give their flags of the same names the same values.
  static final int O_NONBLOCK = 0x800;
  static final int O_CLOEXEC = 0x80000;

  private Libc() {}

  private static NativeFunction find(String name) {
    long address = SYMBOLS.applyAsLong(name);
    if (address == 0) {
      throw new NoSuchElementException("the C library lacks " + name);
    }
    return new NativeFunction(address);
  }
}
