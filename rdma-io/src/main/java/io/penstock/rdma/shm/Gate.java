package io.penstock.rdma.shm;

import static java.util.Objects.requireNonNull;

import io.penstock.rdma.TransportException;
import io.penstock.rdma.linux.Reactor;
import io.penstock.rdma.linux.Reactor.Registration;
import io.penstock.rdma.linux.UnixSocket;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The listening sockets. Anyone may connect; only a one-time token gets any further. */
final class Gate implements AutoCloseable {
  static final int MAX_STRANGERS = 256;

  private static final Logger LOG = LoggerFactory.getLogger(Gate.class);
  private static final long TOKEN_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(10);
  private static final long PAUSE_NS = TimeUnit.SECONDS.toNanos(1);
  private static final int MAX_LEAVERS = 256;
  private static final int ACCEPTS_PER_EVENT = 16;

  /** The wait for a connection's token. */
  private record Wait(Registration watch, Registration timeout) {}

  /** The wait for a former peer to hang up. */
  private record Leaving(Registration watch, Runnable onGone) {}

  private final Reactor loop;
  private final UUID socketId = UUID.randomUUID();
  private final UnixSocket abstractSocket = UnixSocket.listen(ShmAnswer.socketName(socketId));
  private final @Nullable SocketFile file;
  private final Map<UnixSocket, Registration> listening = new HashMap<>();
  private final Map<UUID, Consumer<UnixSocket>> invitations = new HashMap<>();
  private final LinkedHashMap<UnixSocket, Wait> strangers = new LinkedHashMap<>();
  private final LinkedHashMap<UnixSocket, Leaving> leavers = new LinkedHashMap<>();

  /** With a folder, it also listens there, for peers in other network namespaces. */
  Gate(Reactor loop, @Nullable Path folder) {
    this.loop = loop;
    try {
      file = folder == null ? null : SocketFile.listen(folder, socketId);
    } catch (TransportException e) {
      abstractSocket.close();
      throw e;
    }
    listen(abstractSocket);
    if (file != null) {
      listen(file.socket());
    }
  }

  /** Makes a token. The first socket to present it is handed to {@code admit}. */
  ShmAnswer invite(Consumer<UnixSocket> admit) {
    UUID token = UUID.randomUUID();
    invitations.put(token, admit);
    return new ShmAnswer(socketId, token, ShmAnswer.THIS_KERNEL, file != null);
  }

  void withdraw(ShmAnswer invitation) {
    invitations.remove(invitation.token());
  }

  /** Takes over a socket until its peer hangs up, or until too many others wait behind it. */
  void awaitHangUp(UnixSocket socket, Runnable onGone) {
    if (leavers.size() == MAX_LEAVERS) {
      letGo(leavers.keySet().iterator().next());
    }
    try {
      // A hang-up is reported without being asked for.
      leavers.put(
          socket, new Leaving(loop.watch(socket.number(), 0, events -> letGo(socket)), onGone));
    } catch (TransportException e) {
      socket.close();
      onGone.run();
    }
  }

  private void letGo(UnixSocket socket) {
    Leaving leaving = requireNonNull(leavers.remove(socket));
    leaving.watch().cancel();
    socket.close();
    leaving.onGone().run();
  }

  private void listen(UnixSocket listener) {
    try {
      listening.put(
          listener,
          loop.watch(listener.number(), Reactor.READABLE, events -> acceptSome(listener)));
    } catch (TransportException e) {
      pause(listener, e);
    }
  }

  /** The connection that could not be taken is still waiting, and would keep the poller busy. */
  private void pause(UnixSocket listener, TransportException cause) {
    LOG.warn("Taking no shared-memory connections for a second: {}", cause.getMessage());
    listening.getOrDefault(listener, Registration.NONE).cancel();
    listening.put(listener, loop.schedule(PAUSE_NS, () -> listen(listener)));
  }

  private void acceptSome(UnixSocket listener) {
    try {
      UnixSocket socket;
      for (int i = 0; i < ACCEPTS_PER_EVENT && (socket = listener.accept()) != null; i++) {
        awaitToken(socket);
      }
    } catch (TransportException e) {
      pause(listener, e);
    }
  }

  private void awaitToken(UnixSocket socket) {
    if (strangers.size() == MAX_STRANGERS) {
      // The oldest goes, so that silent connections cannot lock out a real client.
      turnAway(strangers.keySet().iterator().next());
    }
    try {
      Registration watch =
          loop.watch(socket.number(), Reactor.READABLE, events -> readToken(socket));
      strangers.put(
          socket, new Wait(watch, loop.schedule(TOKEN_TIMEOUT_NS, () -> turnAway(socket))));
    } catch (TransportException e) {
      socket.close();
      throw e;
    }
  }

  private void readToken(UnixSocket socket) {
    Consumer<UnixSocket> admit = null;
    try {
      UnixSocket.Message message = socket.receive(false);
      if (message == null) {
        return;
      }
      byte[] presented = new byte[message.bytes().remaining()];
      message.bytes().get(presented);
      admit = invitations.remove(ShmAnswer.decode(presented).token());
    } catch (TransportException e) {
      LOG.debug("A shared-memory connection gave no token: {}", e.getMessage());
    }
    if (admit == null) {
      turnAway(socket);
    } else {
      endWait(socket);
      admit.accept(socket);
    }
  }

  private void endWait(UnixSocket socket) {
    Wait wait = requireNonNull(strangers.remove(socket));
    wait.watch().cancel();
    wait.timeout().cancel();
  }

  private void turnAway(UnixSocket socket) {
    endWait(socket);
    socket.close();
  }

  @Override
  public void close() {
    List.copyOf(strangers.keySet()).forEach(this::turnAway);
    List.copyOf(leavers.keySet()).forEach(this::letGo);
    listening.values().forEach(Registration::cancel);
    abstractSocket.close();
    if (file != null) {
      file.close();
    }
  }
}
