package io.penstock.broker.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;

class TopicChangesTest {
  @Test
  @SuppressWarnings("ReferenceEquality") // Sharing is the question.
  void anyTwoImagesDifferByExactlyTheTopicsThatChanged() {
    Random random = new Random(1);
    List<ClusterImage> images = new ArrayList<>(List.of(ClusterImage.EMPTY));
    for (int step = 1; step <= 2000; step++) {
      ClusterImage last = images.getLast();
      String name = "t" + random.nextInt(30);
      TopicInfo topic = last.topic(name);
      Uuid id = topic == null ? new Uuid(9, step) : topic.id();
      boolean removes = topic != null && random.nextBoolean();
      ClusterImage next =
          last.apply(
              List.of(
                  removes
                      ? new MetadataRecord.RemoveTopic(id)
                      : new MetadataRecord.PutTopic(id, name, Map.of())));
      images.add(next);

      assertThat(next.topicsNotSharedWith(last)).hasSize(removes ? 0 : 1);
      assertThat(last.topicsNotSharedWith(next)).hasSize(topic == null ? 0 : 1);
      ClusterImage older = images.get(Math.max(0, step - random.nextInt(20)));
      assertThat(next.topicsNotSharedWith(older))
          .isEqualTo(next.topics().stream().filter(own -> older.topic(own.id()) != own).toList());
    }
  }
}
