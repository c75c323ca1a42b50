package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.BRIEFLY;
import static io.penstock.systemtest.contract.Fixture.pollUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.serialization.StringDeserializer;

/** What Apache Kafka has and Penstock lacks is refused with a reason, not left to time out. */
interface UnsupportedFeaturesContract {
  @ContractTest
  default void shareGroupsAreRefused(Fixture fixture) {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", fixture.bootstrapServers(), "group.id", fixture.group());
    var consumer =
        new KafkaShareConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    try {
      consumer.subscribe(List.of(fixture.partition().topic()));
      assertThatThrownBy(() -> pollUntil("a refusal", () -> !consumer.poll(BRIEFLY).isEmpty()))
          .isInstanceOf(UnsupportedVersionException.class)
          .hasMessageContaining("share group");
    } finally {
      consumer.close(Duration.ZERO);
    }
  }

  @ContractTest
  default void noneOfThemIsAdvertised(Fixture fixture) {
    assertThat(
            fixture
                .raw()
                .call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class)
                .apiKeys())
        .extracting(api -> ApiKeys.forId(api.apiKey()).name)
        .contains("JoinGroup")
        .noneMatch(name -> name.contains("Share"));
  }
}
