package io.penstock.broker.share.state;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.ClusterImage;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.coordinator.group.ShareGroupAutoOffsetResetStrategy;

/**
 * How one share group's records are delivered: its own configs, else the broker's settings.
 *
 * @param maxRecordLocks how many of a partition's records may be locked or await their dead letter
 * @param autoOffsetReset where the group begins in a partition that has no start offset
 * @param deadLetterTopic where rejected and given up records are reported, or empty
 * @param copiesDeadRecords whether a dead letter has its record's key and value
 */
public record ShareRules(
    int lockDurationMs,
    int deliveryCountLimit,
    int maxRecordLocks,
    ShareGroupAutoOffsetResetStrategy autoOffsetReset,
    boolean readCommitted,
    boolean renewEnabled,
    String deadLetterTopic,
    boolean copiesDeadRecords) {

  /**
   * A group's rules as of an image. This parses, so keep the result until {@link
   * ClusterImage#groupConfigs} is another map.
   */
  public static ShareRules of(String groupId, Settings settings, ClusterImage image) {
    Map<String, String> own = image.groupConfigs().getOrDefault(groupId, Map.of());
    return new ShareRules(
        within(ShareSettings.LOCK_DURATION_MS, settings, own),
        within(ShareSettings.DELIVERY_COUNT_LIMIT, settings, own),
        within(ShareSettings.MAX_RECORD_LOCKS, settings, own),
        ShareGroupAutoOffsetResetStrategy.fromString(text(ShareSettings.Group.RESET, own)),
        text(ShareSettings.Group.ISOLATION, own)
            .toUpperCase(Locale.ROOT)
            .equals(IsolationLevel.READ_COMMITTED.name()),
        Boolean.parseBoolean(text(ShareSettings.Group.RENEW, own)),
        text(ShareSettings.Group.DEAD_LETTER_TOPIC, own),
        Boolean.parseBoolean(text(ShareSettings.Group.COPY_DEAD_RECORDS, own)));
  }

  private static String text(Setting<?> config, Map<String, String> own) {
    return own.getOrDefault(config.name(), config.defaultText()).strip();
  }

  /** The bounds may have been narrowed since the group's config was checked against them. */
  private static int within(
      ShareSettings.Bounded limit, Settings settings, Map<String, String> own) {
    String text = own.get(limit.usual().name().substring("group.".length()));
    return text == null
        ? settings.get(limit.usual())
        : Math.clamp(
            Integer.parseInt(text.strip()),
            settings.get(limit.least()),
            settings.get(limit.most()));
  }
}
