package io.penstock.broker.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.PropertyResourceBundle;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigException;

/** Reads a properties file, whichever editor and system wrote it. */
public final class SettingsFile {
  private static final int MAX_BYTES = 1 << 20;
  private static final Pattern INVISIBLE = Pattern.compile("[\\p{Cf}\\p{Z}&&[^ ]]");
  private static final Pattern QUOTE = Pattern.compile("[\"'`\\p{Pi}\\p{Pf}\\u201E]");
  private static final Pattern COMMENT = Pattern.compile("\\s#|(^|\\s)(#|//|;|!)\\s");

  private SettingsFile() {}

  /**
   * The keys and values in a file.
   *
   * @throws ConfigException if it cannot be read
   */
  public static Map<String, String> read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = MarkedText.unmarked(in).readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw unreadable(file, "it is larger than 1 MiB");
      }
      String content = new String(bytes, ISO_8859_1);
      if (content.contains("\0")) {
        throw unreadable(file, "it is binary, or UTF-16 with no byte-order mark; save it as UTF-8");
      }
      // An escaped # is no comment, but parsing hides the difference.
      parse(content.replace("\\#", "_")).forEach((key, value) -> checkSyntax(file, key, value));
      return parse(content);
    } catch (CharacterCodingException e) {
      throw unreadable(file, "it is not in the encoding that it starts in; save it as UTF-8");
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

  /** Takes a file's bytes, one to a character. */
  private static Map<String, String> parse(String bytes) throws IOException {
    // A space after a backslash would otherwise stop it from continuing the line.
    String stripped = bytes.lines().map(String::stripTrailing).collect(joining("\n"));
    // Unlike Properties, a bundle reads UTF-8 as well as the Latin-1 of Kafka's files.
    var bundle =
        new PropertyResourceBundle(new ByteArrayInputStream(stripped.getBytes(ISO_8859_1)));
    Map<String, String> values = new TreeMap<>();
    bundle.keySet().forEach(key -> values.put(key, bundle.getString(key)));
    return values;
  }

  /** Refuses what would silently become part of a folder's or a user's name. */
  private static void checkSyntax(Path file, String key, String value) {
    // Secrets may really have any of it.
    boolean free = key.endsWith("password") || key.endsWith("jaas.config");
    Matcher invisible = INVISIBLE.matcher(free ? key : key + value);
    if (invisible.find()) {
      throw unreadable(
          file,
          "the line of %s has the invisible character U+%04X; remove it"
              .formatted(key, invisible.group().codePointAt(0)));
    } else if (!key.endsWith("password") && QUOTE.matcher(value).lookingAt()) {
      throw unreadable(file, "the value of " + key + " is in quotes; remove them");
    } else if (!free && COMMENT.matcher(value).find()) {
      throw unreadable(
          file,
          "the value of %s ends in a comment; give it a line of its own, or write \\# for a #"
              .formatted(key));
    }
  }

  private static ConfigException unreadable(Path file, String reason) {
    return new ConfigException("Cannot read the settings file " + file + ": " + reason);
  }
}
