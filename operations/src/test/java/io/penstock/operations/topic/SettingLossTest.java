package io.penstock.operations.topic;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.operations.topic.SettingInForce.Source;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingLossTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          delete         | retention.ms          | 1s             | [ByAge[retentionMs=1000]]
          delete         | retention.ms          | 1h             | []
          delete         | retention.ms          | -1             | []
          delete         | retention.ms          |                | [ByAge[retentionMs=5000]]
          delete         | retention.bytes       | 0              | [BySize[retentionBytes=0]]
          delete         | retention.bytes       |                | [Unknown[key=retention.bytes]]
          delete         | delete.retention.ms   | 0              | []
          delete         | cleanup.policy        | compact        | [Superseded[lagMs=10], Tombstones[retentionMs=20]]
          compact        | retention.ms          | 1s             | []
          compact        | cleanup.policy        | compact,delete | [ByAge[retentionMs=60000]]
          compact        | cleanup.policy        |                | [ByAge[retentionMs=60000]]
          compact        | min.compaction.lag.ms | 0              | [Superseded[lagMs=0]]
          compact,delete | cleanup.policy        | compact        | []
          """)
  void onlyAChangeThatKeepsLessIsALoss(
      String policy, String key, String valueOrReset, String losses) {
    List<SettingInForce> settings =
        List.of(
            new SettingInForce("cleanup.policy", policy, Source.TOPIC, "delete", ""),
            new SettingInForce("retention.ms", "60000", Source.TOPIC, "5000", ""),
            new SettingInForce("retention.bytes", "-1", Source.TOPIC, null, ""),
            new SettingInForce("min.compaction.lag.ms", "10", Source.TOPIC, "0", ""),
            new SettingInForce("delete.retention.ms", "20", Source.TOPIC, "20", ""));
    var changes =
        valueOrReset == null
            ? TopicEdits.changes(Map.of(), List.of(key))
            : TopicEdits.changes(Map.of(key, valueOrReset), List.of());

    assertThat(SettingLoss.of(settings, changes)).hasToString(losses);
  }

  @Test
  void aSecretHasNoValueEvenIfTheBrokerSentOne() {
    var entry =
        new ConfigEntry(
            "key",
            "secret",
            ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG,
            true,
            false,
            List.of(),
            ConfigEntry.ConfigType.STRING,
            "");

    assertThat(SettingInForce.of(entry).toString()).doesNotContain("secret");
  }
}
