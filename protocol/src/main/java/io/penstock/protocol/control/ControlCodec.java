package io.penstock.protocol.control;

import static io.penstock.protocol.codec.Codec.INT16;
import static java.util.Map.entry;

import io.penstock.protocol.codec.Codec;
import io.penstock.protocol.codec.FieldReader;
import io.penstock.protocol.codec.Schema;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of control messages: a 16-bit type, then the record's components in order. A reader
 * ignores bytes after the fields it knows, so a later release may append some.
 */
public final class ControlCodec {
  /** The API version in the Kafka request header. */
  public static final short VERSION = 1;

  /** The longest request, enough to await tens of thousands of partitions. */
  public static final int MAX_REQUEST_BYTES = 1 << 20;

  private static final Codec<Integer> NUMBER = INT16.as(Short::intValue, Integer::shortValue);
  private static final Codec<@Nullable String> EMPTY_FOR_NULL =
      Codec.TEXT.<@Nullable String>as(
          text -> text.isEmpty() ? null : text, text -> Objects.requireNonNullElse(text, ""));

  private static final Schema SCHEMA =
      new Schema()
          .type(boolean.class, NUMBER.as(bit -> bit != 0, set -> set ? 1 : 0))
          .type(Opaque.class, Codec.BYTES.as(Opaque::new, Opaque::bytes))
          .component(ControlRequest.OpenSlots.class, "instanceId", EMPTY_FOR_NULL)
          .sealed(
              ControlRequest.class,
              NUMBER,
              /* structs= */ false,
              number -> new InvalidRequestException("Unknown control request " + number),
              entry(1, ControlRequest.Connect.class),
              entry(2, ControlRequest.Heartbeat.class),
              entry(3, ControlRequest.OpenFeed.class),
              entry(4, ControlRequest.GrantTable.class),
              entry(5, ControlRequest.Locate.class),
              entry(6, ControlRequest.GrantWindow.class),
              entry(7, ControlRequest.OpenRing.class),
              entry(8, ControlRequest.OpenSlots.class),
              entry(9, ControlRequest.Await.class),
              entry(10, ControlRequest.Describe.class),
              entry(11, ControlRequest.ListHolders.class),
              entry(12, ControlRequest.GrantSummary.class),
              entry(13, ControlRequest.OpenAgentRing.class),
              entry(14, ControlRequest.ListAborts.class),
              entry(15, ControlRequest.OpenDesk.class),
              entry(16, ControlRequest.GrantPager.class),
              entry(17, ControlRequest.AwaitPages.class),
              entry(20, ControlRequest.BorrowRing.class),
              entry(21, ControlRequest.ConnectMirror.class),
              entry(30, ControlRequest.Inspect.class),
              entry(31, ControlRequest.Survey.class),
              entry(40, ControlRequest.ReportReads.class))
          .sealed(
              ControlReply.class,
              NUMBER,
              /* structs= */ false,
              number -> new InvalidRequestException("Unknown control reply " + number),
              entry(1, ControlReply.Refused.class),
              entry(2, ControlReply.Done.class),
              entry(3, ControlReply.Connected.class),
              entry(4, ControlReply.FeedOpened.class),
              entry(5, ControlReply.Granted.class),
              entry(6, ControlReply.Window.class),
              entry(7, ControlReply.Report.class),
              entry(8, ControlReply.Holders.class),
              entry(9, ControlReply.Moved.class),
              entry(10, ControlReply.Aborts.class),
              entry(25, ControlReply.Ports.class),
              entry(30, ControlReply.Facts.class),
              entry(31, ControlReply.Surveyed.class));
  private static final Codec<ControlRequest> REQUEST = SCHEMA.of(ControlRequest.class);
  private static final Codec<ControlReply> REPLY = SCHEMA.of(ControlReply.class);
  private static final Codec<Explanation> EXPLANATION = SCHEMA.of(Explanation.class);

  /** Why a connection is on a slower transport. It travels in a tagged field of ApiVersions. */
  public record Explanation(List<PassedOver> passedOver) {
    /** A broker ignores a longer one. */
    public static final int MAX_BYTES = 4096;
  }

  private ControlCodec() {}

  /** The bytes of a request. */
  public static ByteBuffer encode(ControlRequest request) {
    return ByteBuffer.wrap(REQUEST.encode(request));
  }

  /** The bytes of a reply. */
  public static ByteBuffer encode(ControlReply reply) {
    return ByteBuffer.wrap(REPLY.encode(reply));
  }

  /** The bytes of an explanation. */
  public static byte[] encode(Explanation explanation) {
    return EXPLANATION.encode(explanation);
  }

  /** Reads an explanation, or throws {@link InvalidRequestException}. */
  public static Explanation decodeExplanation(byte[] field) {
    return decode(EXPLANATION, ByteBuffer.wrap(field));
  }

  /** Reads a request, or throws {@link InvalidRequestException}. */
  public static ControlRequest decodeRequest(ByteBuffer message) {
    if (message.remaining() > MAX_REQUEST_BYTES) {
      throw new InvalidRequestException(
          "A control request may have at most " + MAX_REQUEST_BYTES + " bytes");
    }
    return decode(REQUEST, message);
  }

  /** Reads a reply, or throws {@link InvalidRequestException}. */
  public static ControlReply decodeReply(ByteBuffer message) {
    return decode(REPLY, message);
  }

  private static <T> T decode(Codec<T> codec, ByteBuffer message) {
    try {
      return new FieldReader(message).read(codec);
    } catch (IllegalArgumentException e) {
      throw new InvalidRequestException("A control message is malformed: " + e.getMessage(), e);
    }
  }
}
