package io.penstock.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonPrimitive;
import com.google.gson.Strictness;
import io.penstock.cli.console.Json;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/**
 * A record as one line of JSON, which {@code consume} writes and {@code produce} reads back:
 *
 * <pre>
 * {"topic":"t","partition":0,"offset":7,"timestamp":1738314000000,
 *  "key":"k","value":"v","headers":[{"key":"h","value":"x"}]}
 * </pre>
 *
 * Bytes that are not UTF-8 go in {@code keyBase64} or {@code valueBase64} instead.
 */
public final class RecordJson {
  private static final Gson STRICT = new GsonBuilder().setStrictness(Strictness.STRICT).create();
  private static final String BASE64 = "Base64";
  private static final Set<String> FIELDS =
      Set.of(
          "topic",
          "partition",
          "offset",
          "timestamp",
          "key",
          "keyBase64",
          "value",
          "valueBase64",
          "headers");

  private RecordJson() {}

  public static String format(TopicPartition partition, long offset, Content content) {
    JsonObject json = new JsonObject();
    json.addProperty("topic", partition.topic());
    json.addProperty("partition", partition.partition());
    json.addProperty("offset", offset);
    json.addProperty("timestamp", content.timestampMs());
    put(json, "key", content.keyBytes());
    put(json, "value", content.valueBytes());
    JsonArray headers = new JsonArray();
    for (Header header : content.headers()) {
      JsonObject entry = new JsonObject();
      entry.addProperty("key", header.key());
      put(entry, "value", header.value());
      headers.add(entry);
    }
    json.add("headers", headers);
    return Json.line(json);
  }

  /**
   * Reads a line. Where the record came from is ignored.
   *
   * @throws IllegalArgumentException saying what is wrong with the line, and the fix
   */
  static Content parse(ByteBuffer line, long nowMs) {
    JsonObject json = parseObject(line);
    for (String field : json.keySet()) {
      if (!FIELDS.contains(field)) {
        throw new IllegalArgumentException(
            "has the unknown field \"%s\"; to store JSON lines as they are, leave out --json"
                .formatted(field));
      }
    }
    if (!json.has("value") && !json.has("value" + BASE64)) {
      throw new IllegalArgumentException("has no \"value\"; for a tombstone, write \"value\":null");
    }
    return Content.of(timestamp(json, nowMs), get(json, "key"), get(json, "value"), headers(json));
  }

  private static JsonObject parseObject(ByteBuffer line) {
    try {
      String text = UTF_8.newDecoder().decode(line).toString();
      if (STRICT.fromJson(text, JsonElement.class) instanceof JsonObject object) {
        return object;
      }
      throw new JsonParseException("not an object");
    } catch (CharacterCodingException e) {
      throw new IllegalArgumentException("is not UTF-8; convert the input, as with iconv", e);
    } catch (JsonParseException e) {
      throw new IllegalArgumentException(
          "is not a JSON object; write one on each line, as in {\"key\":\"k\",\"value\":\"v\"}", e);
    }
  }

  private static long timestamp(JsonObject json, long nowMs) {
    JsonElement field = json.get("timestamp");
    // A record that has no timestamp shows -1.
    if (field == null || field.isJsonNull() || field.toString().equals("-1")) {
      return nowMs;
    }
    if (!field.toString().matches("\\d{1,18}")) {
      throw new IllegalArgumentException("has a bad \"timestamp\"; give milliseconds since 1970");
    }
    return field.getAsLong();
  }

  private static List<Header> headers(JsonObject json) {
    JsonElement field = json.get("headers");
    List<Header> headers = new ArrayList<>();
    if (field == null || field.isJsonNull()) {
      return headers;
    }
    String malformed = "has bad \"headers\"; write [{\"key\":\"k\",\"value\":\"v\"}]";
    if (!(field instanceof JsonArray array)) {
      throw new IllegalArgumentException(malformed);
    }
    for (JsonElement element : array) {
      if (!(element instanceof JsonObject header && header.get("key") instanceof JsonPrimitive k)) {
        throw new IllegalArgumentException(malformed);
      }
      headers.add(new RecordHeader(k.getAsString(), get(header, "value")));
    }
    return headers;
  }

  private static void put(JsonObject json, String name, byte @Nullable [] bytes) {
    try {
      json.addProperty(
          name,
          bytes == null ? null : UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
    } catch (CharacterCodingException e) {
      json.addProperty(name + BASE64, Base64.getEncoder().encodeToString(bytes));
    }
  }

  private static byte @Nullable [] get(JsonObject json, String name) {
    String text = string(json, name);
    String encoded = string(json, name + BASE64);
    if (encoded == null) {
      return text == null ? null : text.getBytes(UTF_8);
    }
    if (text != null) {
      throw new IllegalArgumentException(
          "has both \"%s\" and \"%s\"; keep one".formatted(name, name + BASE64));
    }
    try {
      return Base64.getDecoder().decode(encoded);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "has a bad \"%s\"; use the standard Base64 alphabet".formatted(name + BASE64), e);
    }
  }

  private static @Nullable String string(JsonObject json, String name) {
    JsonElement field = json.get(name);
    if (field == null || field.isJsonNull()) {
      return null;
    }
    if (field instanceof JsonPrimitive primitive && primitive.isString()) {
      return primitive.getAsString();
    }
    throw new IllegalArgumentException("has a \"%s\" that is no string; quote it".formatted(name));
  }
}
