package io.penstock.broker.raft;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.controller.Command;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.protocol.codec.Codec;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Layouts follow the components of records, so editing a record can change what stored bytes mean.
 * {@code metadata-bytes.txt} pins the bytes of each type, and which component each value lands in.
 */
class GoldenBytesTest {
  private static final Uuid CLUSTER = new Uuid(1, 2);

  record Golden(String layout, String hex, String meaning) {}

  static List<Golden> goldens() throws IOException {
    try (var in = GoldenBytesTest.class.getResourceAsStream("metadata-bytes.txt")) {
      return Arrays.stream(new String(in.readAllBytes(), UTF_8).split("\n\n"))
          .filter(entry -> !entry.startsWith("#"))
          .map(entry -> entry.split("\n"))
          .map(lines -> new Golden(lines[0], lines[1], lines[2]))
          .toList();
    }
  }

  @ParameterizedTest
  @MethodSource("goldens")
  void bytesKeepTheirMeaningAndAreWrittenTheSame(Golden golden) {
    byte[] bytes = HexFormat.of().parseHex(golden.hex());
    switch (golden.layout()) {
      case "record" -> check(MetadataFormats.RECORD, golden);
      case "entry" -> check(MetadataFormats.LOG_ENTRY, golden);
      case "snapshot" -> check(MetadataFormats.SNAPSHOT, golden);
      case "identity" -> check(MetadataFormats.IDENTITY, golden);
      case "reply" -> check(CallFormats.REPLY, golden);
      case "status" -> check(CallFormats.STATUS, golden);
      case "older call" ->
          assertThat(describe(PeerCall.decode(CLUSTER, bytes))).isEqualTo(golden.meaning());
      default -> {
        PeerCall call = PeerCall.decode(CLUSTER, bytes);
        assertThat(describe(call)).isEqualTo(golden.meaning());
        assertThat(PeerCall.encode(CLUSTER, call)).isEqualTo(bytes);
      }
    }
  }

  @Test
  void everyTypeIsPinned() throws IOException {
    String meanings = goldens().stream().map(Golden::meaning).collect(joining("\n"));
    Stream.of(MetadataRecord.class, Command.class, PeerCall.class)
        .flatMap(family -> Arrays.stream(family.getPermittedSubclasses()))
        .forEach(type -> assertThat(meanings).contains(name(type) + "("));
  }

  private static <T> void check(Codec<T> codec, Golden golden) {
    T value = codec.decode(HexFormat.of().parseHex(golden.hex()));
    assertThat(describe(value)).isEqualTo(golden.meaning());
    assertThat(HexFormat.of().formatHex(codec.encode(value))).isEqualTo(golden.hex());
  }

  /** Names every component, which a record's own toString need not do. */
  static String describe(Object value) {
    return switch (value) {
      case null -> "null";
      case byte[] bytes -> HexFormat.of().formatHex(bytes);
      case List<?> list -> list.stream().map(GoldenBytesTest::describe).toList().toString();
      case Map<?, ?> map -> new TreeMap<>(map).toString();
      case ClusterImage image -> image.version() + " " + describe(image.toRecords());
      case Record record ->
          Arrays.stream(record.getClass().getRecordComponents())
              .sorted(Comparator.comparing(RecordComponent::getName))
              .map(component -> component.getName() + "=" + describe(get(component, record)))
              .collect(joining(" ", name(record.getClass()) + "(", ")"));
      default -> value.toString();
    };
  }

  private static String name(Class<?> type) {
    return type.getName().substring(type.getPackageName().length() + 1).replace('$', '.');
  }

  private static Object get(RecordComponent component, Record record) {
    try {
      var accessor = component.getAccessor();
      accessor.setAccessible(true);
      return accessor.invoke(record);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }
}
