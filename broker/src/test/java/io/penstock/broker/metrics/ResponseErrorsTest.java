package io.penstock.broker.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Message;
import org.junit.jupiter.api.Test;

class ResponseErrorsTest {
  @Test
  void findsCodesAtEveryDepthOfLists() {
    var partitions =
        List.of(
            new PartitionData().setErrorCode((short) 6).setAbortedTransactions(null),
            new PartitionData(),
            new PartitionData().setErrorCode((short) 6));
    var response =
        new FetchResponseData()
            .setErrorCode((short) 70)
            .setResponses(List.of(new FetchableTopicResponse().setPartitions(partitions)));

    assertThat(codesOf(response)).containsExactly(70, 6, 6);
  }

  @Test
  void findsCodesAmongItemsWithKeys() {
    var response = new MetadataResponseData();
    response.topics().add(new MetadataResponseTopic().setName("t").setErrorCode((short) 3));

    assertThat(codesOf(response)).containsExactly(3);
  }

  /** A new kafka-clients that shaped one otherwise would break that API wherever metrics are on. */
  @Test
  void readsEveryPartOfEveryResponse() throws ReflectiveOperationException {
    for (ApiKeys key : ApiKeys.clientApis()) {
      ApiMessageType api = key.messageType;
      assertThat(codesOf(api.newResponse())).isEmpty();
      for (Class<?> part : api.newResponse().getClass().getDeclaredClasses()) {
        if (Message.class.isAssignableFrom(part)) {
          assertThat(codesOf(part.getConstructor().newInstance())).isEmpty();
        }
      }
    }
  }

  private static List<Integer> codesOf(Object message) {
    List<Integer> codes = new ArrayList<>();
    ResponseErrors.forEach(message, codes::add);
    return codes;
  }
}
