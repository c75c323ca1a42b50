package io.penstock.broker.onesided;

import io.penstock.protocol.control.ControlReply.Client;
import io.penstock.protocol.control.ControlReply.Holder;
import io.penstock.storage.segment.Segment;
import java.util.List;

/** The segments that a client has windows on, whose space it keeps once they are deleted. */
record Holding(Client client, List<Segment> segments, boolean connected) {
  Holder describe() {
    long deletedBytes =
        segments.stream().filter(Segment::isDeleted).mapToLong(Segment::endPosition).sum();
    return new Holder(
        client.transport(),
        client.principal(),
        client.clientId(),
        client.address(),
        deletedBytes,
        connected);
  }
}
