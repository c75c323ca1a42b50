package io.penstock.console.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.console.page.Confirmation;
import io.penstock.console.page.Parameters;
import io.penstock.console.page.Routes;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.records.NewRecord;
import io.penstock.operations.text.Text;
import io.penstock.operations.topic.SettingInForce;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/** The form that sends a record, with what was typed into it. */
public record SendPage(String topic, Parameters typed) {
  static void addTo(Routes routes) {
    routes.get("/topics/{topic}/send", SendPage::show);
    routes.post("/topics/{topic}/send", SendPage::send);
  }

  private static WebReply show(WebRequest request) throws Exception {
    var _ = ClusterQueries.topic(request.admin(), request.path("topic"));
    return form(request);
  }

  private static WebReply.Page form(WebRequest request) {
    String topic = request.path("topic");
    return WebReply.page(
        "Send a record to " + topic, "records/send.jte", new SendPage(topic, request.form()));
  }

  private static WebReply send(WebRequest request) throws InterruptedException {
    String topic = request.path("topic");
    Parameters form = request.form();
    try {
      boolean tombstone = form.has("tombstone");
      if (tombstone && !form.text("value").isEmpty()) {
        throw new CommandException(
            "a tombstone has no value; empty the value, or untick Tombstone");
      }
      var record =
          new ProducerRecord<byte[], byte[]>(
              topic,
              form.number("partition", 0, Integer.MAX_VALUE).map(Long::intValue).orElse(null),
              form.text("key").isEmpty() ? null : bytes(form, "key"),
              tombstone ? null : bytes(form, "value"),
              headers(form.text("headers")));
      if (tombstone && record.key() != null && !form.has("confirm") && isCompacted(request)) {
        return askBeforeTombstone(request, record.key());
      }
      RecordMetadata sent = NewRecord.send(request.admin(), request.account().settings(), record);
      return WebReply.done(
          "Sent the record.", RecordPage.url(topic, sent.partition(), sent.offset()));
    } catch (CommandException | ExecutionException | KafkaException e) {
      return form(request).failed(e);
    }
  }

  /** A user who may not read the settings is asked anyway. */
  private static boolean isCompacted(WebRequest request) throws InterruptedException {
    try {
      return SettingInForce.all(request.admin(), request.path("topic")).stream()
          .anyMatch(
              s ->
                  s.key().equals("cleanup.policy")
                      && String.valueOf(s.value()).contains("compact"));
    } catch (ExecutionException _) {
      return true;
    }
  }

  private static WebReply askBeforeTombstone(WebRequest request, byte[] key) {
    Map<String, String> fields = new HashMap<>(Map.of("confirm", ""));
    for (String name : List.of("key", "headers", "partition", "written", "tombstone")) {
      fields.put(name, request.form().text(name));
    }
    return WebReply.confirm(
        new Confirmation(
            "Send a tombstone to %s?".formatted(request.path("topic")),
            List.of(
                "Every earlier record with the key “%s” in its partition, when that is compacted"
                    .formatted(Text.escape(key))),
            "Send tombstone",
            request.location(),
            fields,
            null,
            request.location()));
  }

  private static byte[] bytes(Parameters form, String name) {
    String text = form.text(name);
    if (!form.text("written").equals("Hex")) {
      // A browser sends every line break as CR LF.
      return text.replace("\r\n", "\n").getBytes(UTF_8);
    }
    try {
      return HexFormat.of().parseHex(text.replaceAll("\\s", ""));
    } catch (IllegalArgumentException e) {
      throw new CommandException(
          "the %s is not hex; write two digits for each byte, as in 00 ff".formatted(name), e);
    }
  }

  /** A line with no "=" is a header with no value. */
  private static List<Header> headers(String lines) {
    List<Header> headers = new ArrayList<>();
    for (String line : lines.lines().filter(line -> !line.isBlank()).toList()) {
      String[] parts = line.split("=", 2);
      headers.add(new RecordHeader(parts[0], parts.length < 2 ? null : parts[1].getBytes(UTF_8)));
    }
    return headers;
  }
}
