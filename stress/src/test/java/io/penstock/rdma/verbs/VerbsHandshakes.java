package io.penstock.rdma.verbs;

import io.penstock.rdma.Access;
import io.penstock.rdma.shm.HandshakeFuzz.Format;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;

/** The handshakes and grants of {@code rdma}, for the fuzz target that has those of {@code shm}. */
public final class VerbsHandshakes {
  private VerbsHandshakes() {}

  public static List<Format<?>> formats() {
    InetAddress address = InetAddress.getLoopbackAddress();
    var peer = new PeerAddress(Gid.of(address), 0, 17, 99, 1024, 16, true, 0xffff);
    var marks = new LocalPort.Marks(106, 3, 0xffff);
    var port = new RemotePort(address, Gid.of(address), marks, false, true, true);
    return List.of(
        new Format<>(
            new VerbsOffer(peer, Optional.of(address)), VerbsOffer::encode, VerbsOffer::decode),
        new Format<>(new VerbsAnswer(peer, 4096, 7, 8), VerbsAnswer::encode, VerbsAnswer::decode),
        new Format<>(
            new VerbsGrant(4096, 7, 64, Access.READ_WRITE, 1),
            VerbsGrant::encode,
            VerbsGrant::decode),
        new Format<>(List.of(port, port), RemotePort::encode, RemotePort::decode));
  }
}
