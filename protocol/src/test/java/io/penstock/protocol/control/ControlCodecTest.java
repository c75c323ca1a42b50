package io.penstock.protocol.control;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.penstock.protocol.control.ControlRequest.Seen;
import io.penstock.protocol.control.ControlRequest.SlotPartition;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.ShortRange;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.junit.jupiter.api.Test;

/** The hex is the released wire format: a message may gain fields at its end, and no more. */
class ControlCodecTest {
  private static final Opaque BYTES = new Opaque(new byte[] {-1});

  private static final Map<ControlRequest, String> REQUESTS =
      Map.ofEntries(
          entry(new ControlRequest.Connect("shm", BYTES), "0001 00000003 73686d 00000001 ff"),
          entry(new ControlRequest.Heartbeat(List.of(7)), "0002 00000001 00000007"),
          entry(
              new ControlRequest.OpenFeed(new Uuid(1, 2), 3, 4, -1),
              "0003 0000000000000001 0000000000000002 00000003 00000004 ffffffff"),
          entry(new ControlRequest.GrantTable(1), "0004 00000001"),
          entry(
              new ControlRequest.Locate(1, 2, List.of()),
              "0005 00000001 0000000000000002 00000000"),
          entry(
              new ControlRequest.GrantWindow(1, 2, 3, 4, List.of(5)),
              "0006 00000001 0000000000000002 0000000000000003 0000000000000004 00000001 00000005"),
          entry(new ControlRequest.OpenRing(1), "0007 00000001"),
          entry(
              new ControlRequest.OpenSlots("é", "m", null, 1, List.of(new SlotPartition("t", 2))),
              "0008 00000002 c3a9 00000001 6d 00000000 00000001 00000001 00000001 74 00000002"),
          entry(
              new ControlRequest.Await(List.of(new Seen(1, 2))),
              "0009 00000001 00000001 0000000000000002"),
          entry(new ControlRequest.GrantPager(), "0010"),
          entry(
              new ControlRequest.AwaitPages(List.of(new Seen(1, 2))),
              "0011 00000001 00000001 0000000000000002"),
          entry(new ControlRequest.Describe(true), "000a 0001"),
          entry(new ControlRequest.Inspect(), "001e"),
          entry(new ControlRequest.Survey(), "001f"),
          entry(
              new ControlRequest.ReportReads(
                  List.of(new ControlRequest.BytesRead(new Uuid(1, 2), 3, true, 4))),
              "0028 00000001 0000000000000001 0000000000000002 00000003 0001 0000000000000004"),
          entry(new ControlRequest.GrantSummary(), "000c"),
          entry(new ControlRequest.ListAborts(1, 2), "000e 00000001 0000000000000002"));

  private static final Map<ControlReply, String> REPLIES =
      Map.of(
          new ControlReply.Holders(List.of(new ControlReply.Holder("a", "b", "c", "d", 1, true))),
          "0008 00000001 00000001 61 00000001 62 00000001 63 00000001 64 0000000000000001 0001",
          new ControlReply.Refused((short) 6, "x"),
          "0001 0006 00000001 78",
          new ControlReply.Aborts(1, 2, 3, List.of(new ControlReply.Abort(4, 5))),
          """
          000a 0000000000000001 0000000000000002 0000000000000003
          00000001 0000000000000004 0000000000000005
          """,
          new ControlReply.Done(),
          "0002",
          new ControlReply.Moved(List.of(7)),
          "0009 00000001 00000007",
          new ControlReply.Connected(BYTES, 1),
          "0003 00000001 ff 00000001",
          new ControlReply.FeedOpened(1, 2, 3),
          "0004 00000001 0000000000000002 00000003",
          new ControlReply.Granted(1, 2, 3, BYTES),
          "0005 00000001 00000002 00000003 00000001 ff",
          new ControlReply.Window(1, 2, 3, 4, 5, 6, 7, 8, 9, BYTES),
          """
          0006 00000001 0000000000000002 0000000000000003 0000000000000004 0000000000000005
          00000006 0000000000000007 0000000000000008 0000000000000009 00000001 ff
          """,
          new ControlReply.Report(
              List.of(new ControlReply.Client("a", "b", "c", "d", 1, 2, 3)),
              List.of(new ControlReply.Count("e", 4, 5))),
          """
          0007 00000001 00000001 61 00000001 62 00000001 63 00000001 64 00000001 0000000000000002
          0000000000000003 00000001 00000001 65 0000000000000004 0000000000000005
          """);

  @Test
  void messagesKeepTheirBytesAndToleratePaddingAtTheEnd() {
    REQUESTS.forEach(
        (request, hex) -> {
          assertThat(ControlCodec.encode(request)).isEqualTo(bytes(hex));
          assertThat(ControlCodec.decodeRequest(bytes(hex + "0102"))).isEqualTo(request);
        });
    REPLIES.forEach(
        (reply, hex) -> {
          assertThat(ControlCodec.encode(reply)).isEqualTo(bytes(hex));
          assertThat(ControlCodec.decodeReply(bytes(hex + "0102"))).isEqualTo(reply);
        });
  }

  @Test
  void factsKeepTheirBytes() {
    var end = new PathEnd("a", 1, true, false, 2, "b", "c", "d", "e", "f", 3, "g", 4, 5, 6, 7, 8);
    var facts = new ControlReply.Facts("k", 1, 2, 3, 4, "r", List.of(end));
    String hex =
        """
        001e 00000001 6b 00000001 0000000000000002 0000000000000003 0000000000000004 00000001 72
        00000001 00000001 61 00000001 0001 0000 00000002 00000001 62 00000001 63 00000001 64
        00000001 65 00000001 66 00000003 00000001 67 00000004 00000005 00000006 00000007 00000008
        """;

    assertThat(ControlCodec.encode(facts)).isEqualTo(bytes(hex));
    assertThat(ControlCodec.decodeReply(bytes(hex + "0102"))).isEqualTo(facts);
  }

  @Test
  void surveysAndExplanationsKeepTheirBytes() {
    var passedOver = List.of(new PassedOver("t", "r", "m"));
    String passedOverHex = "00000001 00000001 74 00000001 72 00000001 6d";
    var client = new ControlReply.Client("a", "b", "c", "d", 1, 2, 3);
    var survey =
        new ControlReply.Surveyed(
            List.of(new ControlReply.ClientPath(client, "s", true, false, passedOver)),
            List.of(),
            new ControlReply.Facts("k", 1, 2, 3, 4, "r", List.of()));
    String hex =
        """
        001f 00000001 00000001 61 00000001 62 00000001 63 00000001 64 00000001 0000000000000002
        0000000000000003 00000001 73 0001 0000 %s 00000000
        00000001 6b 00000001 0000000000000002 0000000000000003 0000000000000004 00000001 72 00000000
        """
            .formatted(passedOverHex);

    assertThat(ControlCodec.encode(survey)).isEqualTo(bytes(hex));
    assertThat(ControlCodec.decodeReply(bytes(hex + "0102"))).isEqualTo(survey);
    byte[] explanation = ControlCodec.encode(new ControlCodec.Explanation(passedOver));
    assertThat(ByteBuffer.wrap(explanation)).isEqualTo(bytes(passedOverHex));
    assertThat(ControlCodec.decodeExplanation(explanation).passedOver()).isEqualTo(passedOver);
  }

  @Test
  void everyTruncatedRequestIsRefused() {
    for (String hex : REQUESTS.values()) {
      for (int length = 0; length < bytes(hex).limit(); length++) {
        ByteBuffer cut = bytes(hex).limit(length);
        assertThatThrownBy(() -> ControlCodec.decodeRequest(cut))
            .isInstanceOf(InvalidRequestException.class);
      }
    }
  }

  @Property(seed = "1")
  void randomBytesAreReadOrRefused(
      @ForAll @ShortRange(min = 0, max = 14) short type, @ForAll byte[] body) {
    ByteBuffer message = ByteBuffer.allocate(2 + body.length).putShort(type).put(body).flip();
    assertThat(catchThrowable(() -> ControlCodec.decodeRequest(message)))
        .satisfiesAnyOf(
            thrown -> assertThat(thrown).isNull(),
            thrown -> assertThat(thrown).isInstanceOf(InvalidRequestException.class));
  }

  private static ByteBuffer bytes(String hex) {
    return ByteBuffer.wrap(HexFormat.of().parseHex(hex.replaceAll("\\s", "")));
  }
}
