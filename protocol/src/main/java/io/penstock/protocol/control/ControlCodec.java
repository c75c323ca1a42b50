package io.penstock.protocol.control;

import io.penstock.protocol.control.ControlReply.Client;
import io.penstock.protocol.control.ControlReply.Connected;
import io.penstock.protocol.control.ControlReply.Count;
import io.penstock.protocol.control.ControlReply.Done;
import io.penstock.protocol.control.ControlReply.FeedOpened;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlReply.Holder;
import io.penstock.protocol.control.ControlReply.Holders;
import io.penstock.protocol.control.ControlReply.Moved;
import io.penstock.protocol.control.ControlReply.Refused;
import io.penstock.protocol.control.ControlReply.Report;
import io.penstock.protocol.control.ControlReply.Window;
import io.penstock.protocol.control.ControlRequest.Await;
import io.penstock.protocol.control.ControlRequest.Connect;
import io.penstock.protocol.control.ControlRequest.Describe;
import io.penstock.protocol.control.ControlRequest.GrantSummary;
import io.penstock.protocol.control.ControlRequest.GrantTable;
import io.penstock.protocol.control.ControlRequest.GrantWindow;
import io.penstock.protocol.control.ControlRequest.Heartbeat;
import io.penstock.protocol.control.ControlRequest.ListHolders;
import io.penstock.protocol.control.ControlRequest.Locate;
import io.penstock.protocol.control.ControlRequest.OpenFeed;
import io.penstock.protocol.control.ControlRequest.OpenRing;
import io.penstock.protocol.control.ControlRequest.OpenSlots;
import io.penstock.protocol.control.ControlRequest.Seen;
import io.penstock.protocol.control.ControlRequest.SlotPartition;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of control messages: a 16-bit type, then the record's fields in order. A reader ignores
 * bytes after the fields it knows, so a later release may append some.
 */
public final class ControlCodec {
  /** The API version in the Kafka request header. */
  public static final short VERSION = 1;

  /** The longest request, enough to await tens of thousands of partitions. */
  public static final int MAX_REQUEST_BYTES = 1 << 20;

  private ControlCodec() {}

  /** The bytes of a request. */
  public static ByteBuffer encode(ControlRequest request) {
    var out = new FieldWriter();
    switch (request) {
      case Connect r -> out.int16(1).text(r.transport()).opaque(r.offer());
      case Heartbeat r -> out.int16(2).list(r.releases(), FieldWriter::int32);
      case OpenFeed r ->
          out.int16(3)
              .uuid(r.topicId())
              .int32(r.partition())
              .int32(r.leaderEpoch())
              .int32(r.replicaId());
      case GrantTable r -> out.int16(4).int32(r.feed());
      case Locate r ->
          out.int16(5).int32(r.feed()).int64(r.offset()).list(r.releases(), FieldWriter::int32);
      case GrantWindow r ->
          out.int16(6)
              .int32(r.feed())
              .int64(r.generation())
              .int64(r.segmentBaseOffset())
              .int64(r.position())
              .list(r.releases(), FieldWriter::int32);
      case OpenRing r -> out.int16(7).int32(r.capacityBytes());
      case OpenSlots r ->
          out.int16(8)
              .text(r.groupId())
              .text(r.memberId())
              .text(Objects.requireNonNullElse(r.instanceId(), ""))
              .int32(r.generation())
              .list(r.partitions(), (o, p) -> o.text(p.topic()).int32(p.partition()));
      case Await r -> out.int16(9).list(r.seen(), (o, s) -> o.int32(s.lease()).int64(s.progress()));
      case Describe r -> out.int16(10).int16(r.audit() ? 1 : 0);
      case ListHolders _ -> out.int16(11);
      case GrantSummary _ -> out.int16(12);
    }
    return out.finish();
  }

  /** The bytes of a reply. */
  public static ByteBuffer encode(ControlReply reply) {
    var out = new FieldWriter();
    switch (reply) {
      case Refused r -> out.int16(1).int16(r.errorCode()).text(r.message());
      case Done _ -> out.int16(2);
      case Connected r -> out.int16(3).opaque(r.answer()).int32(r.heartbeatTimeoutMs());
      case FeedOpened r -> out.int16(4).int32(r.lease()).int64(r.table()).int32(r.entryPosition());
      case Granted r ->
          out.int16(5)
              .int32(r.lease())
              .int32(r.layoutVersion())
              .int32(r.lengthBytes())
              .opaque(r.grant());
      case Window r ->
          out.int16(6)
              .int32(r.lease())
              .int64(r.generation())
              .int64(r.segmentBaseOffset())
              .int64(r.position())
              .int64(r.start())
              .int32(r.lengthBytes())
              .int64(r.sealedEnd())
              .int64(r.nextSegmentBaseOffset())
              .int64(r.gapsBelowOffset())
              .opaque(r.grant());
      case Report r ->
          out.int16(7)
              .list(r.clients(), ControlCodec::writeClient)
              .list(r.counts(), (o, c) -> o.text(c.kind()).int64(c.ledger()).int64(c.kernel()));
      case Holders r -> out.int16(8).list(r.holders(), ControlCodec::writeHolder);
      case Moved r -> out.int16(9).list(r.leases(), FieldWriter::int32);
    }
    return out.finish();
  }

  /** Reads a request, or throws {@link InvalidRequestException}. */
  public static ControlRequest decodeRequest(ByteBuffer message) {
    if (message.remaining() > MAX_REQUEST_BYTES) {
      throw new InvalidRequestException(
          "A control request may have at most " + MAX_REQUEST_BYTES + " bytes");
    }
    var in = new FieldReader(message);
    short type = in.int16();
    return switch (type) {
      case 1 -> new Connect(in.text(), in.opaque());
      case 2 -> new Heartbeat(in.list(FieldReader::int32));
      case 3 -> new OpenFeed(in.uuid(), in.int32(), in.int32(), in.int32());
      case 4 -> new GrantTable(in.int32());
      case 5 -> new Locate(in.int32(), in.int64(), in.list(FieldReader::int32));
      case 6 ->
          new GrantWindow(
              in.int32(), in.int64(), in.int64(), in.int64(), in.list(FieldReader::int32));
      case 7 -> new OpenRing(in.int32());
      case 8 ->
          new OpenSlots(
              in.text(),
              in.text(),
              emptyToNull(in.text()),
              in.int32(),
              in.list(i -> new SlotPartition(i.text(), i.int32())));
      case 9 -> new Await(in.list(i -> new Seen(i.int32(), i.int64())));
      case 10 -> new Describe(in.int16() != 0);
      case 11 -> new ListHolders();
      case 12 -> new GrantSummary();
      default -> throw new InvalidRequestException("Unknown control request " + type);
    };
  }

  /** Reads a reply, or throws {@link InvalidRequestException}. */
  public static ControlReply decodeReply(ByteBuffer message) {
    var in = new FieldReader(message);
    short type = in.int16();
    return switch (type) {
      case 1 -> new Refused(in.int16(), in.text());
      case 2 -> new Done();
      case 3 -> new Connected(in.opaque(), in.int32());
      case 4 -> new FeedOpened(in.int32(), in.int64(), in.int32());
      case 5 -> new Granted(in.int32(), in.int32(), in.int32(), in.opaque());
      case 6 ->
          new Window(
              in.int32(),
              in.int64(),
              in.int64(),
              in.int64(),
              in.int64(),
              in.int32(),
              in.int64(),
              in.int64(),
              in.int64(),
              in.opaque());
      case 7 ->
          new Report(
              in.list(ControlCodec::readClient),
              in.list(i -> new Count(i.text(), i.int64(), i.int64())));
      case 8 -> new Holders(in.list(ControlCodec::readHolder));
      case 9 -> new Moved(in.list(FieldReader::int32));
      default -> throw new InvalidRequestException("Unknown control reply " + type);
    };
  }

  private static void writeClient(FieldWriter out, Client client) {
    out.text(client.transport())
        .text(client.principal())
        .text(client.clientId())
        .text(client.address())
        .int32(client.queuePair())
        .int64(client.pinnedBytes())
        .int64(client.ageMs());
  }

  private static Client readClient(FieldReader in) {
    return new Client(
        in.text(), in.text(), in.text(), in.text(), in.int32(), in.int64(), in.int64());
  }

  private static void writeHolder(FieldWriter out, Holder holder) {
    out.text(holder.transport())
        .text(holder.principal())
        .text(holder.clientId())
        .text(holder.address())
        .int64(holder.deletedBytes())
        .int16(holder.connected() ? 1 : 0);
  }

  private static Holder readHolder(FieldReader in) {
    return new Holder(in.text(), in.text(), in.text(), in.text(), in.int64(), in.int16() != 0);
  }

  private static @Nullable String emptyToNull(String text) {
    return text.isEmpty() ? null : text;
  }
}
