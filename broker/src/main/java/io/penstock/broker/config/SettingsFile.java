package io.penstock.broker.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import org.apache.kafka.common.config.ConfigException;

/** Reads a properties file, whichever editor and system wrote it. */
public final class SettingsFile {
  private static final int MAX_BYTES = 1 << 20;
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  private SettingsFile() {}

  /**
   * The keys and values in a file.
   *
   * @throws ConfigException if it cannot be read
   */
  public static Map<String, String> read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw unreadable(file, "it is larger than 1 MiB");
      }
      Map<String, String> values = parse(decode(bytes));
      values.forEach((key, value) -> refuseQuotes(file, key, value));
      return values;
    } catch (NoSuchFileException e) {
      throw unreadable(file, "it does not exist");
    } catch (AccessDeniedException e) {
      throw unreadable(file, "permission denied");
    } catch (IOException e) {
      throw unreadable(file, String.valueOf(e.getMessage()));
    } catch (IllegalArgumentException e) {
      throw unreadable(file, "it has a malformed \\u escape; write a backslash as \\\\");
    }
  }

  private static Map<String, String> parse(String text) throws IOException {
    // A space after a backslash would otherwise stop it from continuing the line.
    String stripped = text.lines().map(String::stripTrailing).collect(joining("\n"));
    Properties properties = new Properties();
    properties.load(new StringReader(stripped));
    Map<String, String> values = new TreeMap<>();
    properties.forEach((key, value) -> values.put((String) key, (String) value));
    return values;
  }

  /** Quotes would become part of a folder's or a user's name. A password may really have them. */
  private static void refuseQuotes(Path file, String key, String value) {
    if (value.matches("\"[^\"]*\"|'[^']*'") && !key.endsWith("password")) {
      throw unreadable(file, "the value of " + key + " is in quotes; remove them");
    }
  }

  private static String decode(byte[] bytes) {
    int mark = bytes.length < 2 ? 0 : ByteBuffer.wrap(bytes).getChar();
    if (mark == 0xFEFF || mark == 0xFFFE) {
      return new String(bytes, UTF_16);
    }
    try {
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
    } catch (CharacterCodingException e) {
      // Kafka reads its files as Latin-1, so an existing one may be in that.
      return new String(bytes, ISO_8859_1);
    }
  }

  private static ConfigException unreadable(Path file, String reason) {
    return new ConfigException("Cannot read the settings file " + file + ": " + reason);
  }
}
