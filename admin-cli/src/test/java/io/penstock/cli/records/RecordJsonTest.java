package io.penstock.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.WithNull;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordJsonTest {
  @Property(seed = "1", tries = 500)
  void anyRecordSurvivesTheRoundTripOnOnePrintableLine(
      @ForAll @WithNull byte[] key, @ForAll String text, @ForAll @WithNull byte[] header) {
    Content content =
        Content.of(7, key, text.getBytes(UTF_8), List.of(new RecordHeader(text, header)));

    String line = RecordJson.format(new TopicPartition("t", 0), 3, content);

    assertThat(line.chars()).noneMatch(Character::isISOControl);
    assertThat(RecordJson.parse(UTF_8.encode(line), 0)).isEqualTo(content);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          plain text                         | is not a JSON object
          {"value":"a"} {"value":"b"}        | is not a JSON object
          {"id":1,"value":"a"}               | unknown field "id"
          {"key":"k"}                        | has no "value"
          {"value":{"a":1}}                  | is no string
          {"value":"a","valueBase64":"YQ=="} | keep one
          {"valueBase64":"!"}                | Base64 alphabet
          {"value":"a","timestamp":1.5}      | milliseconds
          {"value":"a","headers":{"k":"v"}}  | bad "headers"
          """)
  void aLineThatCouldBeMisreadIsRefused(String line, String reason) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> RecordJson.parse(UTF_8.encode(line), 0))
        .withMessageContaining(reason);
  }
}
