package io.penstock.storage.folder;

import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.Uuid;

/**
 * A partition's folder, named {@code TOPIC-PARTITION.TOPIC_ID}. With the id in the name, a topic
 * that is created again can never meet its predecessor's records.
 *
 * @param topic the topic's name, cut to 200 characters so that the folder's name is legal
 */
public record StoredPartition(String topic, int partition, Uuid topicId, Path path) {
  private static final int MAX_TOPIC_CHARS = 200;
  private static final Pattern NAME = Pattern.compile("([\\w.-]+)-(\\d{1,9})\\.([\\w-]{22})");

  static StoredPartition of(Path root, String topic, int partition, Uuid topicId) {
    String name =
        topic.substring(0, Math.min(topic.length(), MAX_TOPIC_CHARS))
            + "-"
            + partition
            + "."
            + topicId;
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException("Not a legal partition: " + name);
    }
    return parse(root.resolve(name)).orElseThrow();
  }

  static Optional<StoredPartition> parse(Path path) {
    Matcher name = NAME.matcher(String.valueOf(path.getFileName()));
    return name.matches()
        ? Optional.of(
            new StoredPartition(
                name.group(1),
                Integer.parseInt(name.group(2)),
                Uuid.fromString(name.group(3)),
                path))
        : Optional.empty();
  }
}
