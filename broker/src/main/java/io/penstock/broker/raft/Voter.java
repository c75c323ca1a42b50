package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import org.apache.kafka.common.Uuid;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.jspecify.annotations.Nullable;

/**
 * A member of the Raft group. The folder's id is part of its Raft name, so a wiped broker is a
 * stranger to the group and can't cast a second vote in place of the one that it forgot.
 *
 * @param address null on a broker that stands alone
 */
record Voter(int id, Uuid folderId, @Nullable HostPort address) {
  static Voter of(RaftPeer peer) {
    String name = peer.getId().toString();
    String address = peer.getAddress();
    return new Voter(
        idOf(peer.getId()),
        Uuid.fromString(name.substring(name.indexOf('@') + 1)),
        address == null || address.isEmpty() ? null : HostPort.parse(address));
  }

  static int idOf(RaftPeerId peerId) {
    String name = peerId.toString();
    return Integer.parseInt(name.substring(0, name.indexOf('@')));
  }

  /** Whether this is the same broker on the same folder, wherever it listens. */
  boolean isSame(Voter other) {
    return id == other.id && folderId.equals(other.folderId);
  }

  RaftPeerId peerId() {
    return RaftPeerId.valueOf(id + "@" + folderId);
  }

  RaftPeer toPeer() {
    return RaftPeer.newBuilder()
        .setId(peerId())
        .setAddress(address == null ? "" : address.toString())
        .build();
  }
}
