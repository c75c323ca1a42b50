package io.penstock.broker.metrics;

import io.micrometer.core.instrument.Tags;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.share.state.ShareKey;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.apache.kafka.common.TopicPartition;

/** The lag of the share-partitions that this broker coordinates, and the work on those it leads. */
final class ShareSeries {
  /** A frozen leader or a loading coordinator must not cost the other series. */
  private static final int PATIENCE_MS = 2000;

  private ShareSeries() {}

  static void addTo(Scrape scrape, Sources broker) {
    var lags = broker.shares().lags(PATIENCE_MS);
    var activity =
        broker
            .shares()
            .activity()
            .snapshot()
            .completeOnTimeout(Map.of(), PATIENCE_MS, TimeUnit.MILLISECONDS);
    ClusterImage image = broker.metadata().image();
    forEach(lags.join(), image, (labels, lag) -> GroupLag.add(scrape, labels, lag));
    forEach(
        activity.join(),
        image,
        (labels, counts) -> {
          scrape.gauge(
              "share_in_flight_records", "Records that workers hold", labels, counts.inFlight());
          scrape.counter(
              "share_redelivered_records",
              "Deliveries of a record after its first",
              labels,
              counts.redeliveries());
          scrape.counter(
              "share_rejected_records",
              "Records that a worker rejected",
              labels,
              counts.rejected());
          scrape.counter(
              "share_given_up_records",
              "Records that reached the delivery count limit",
              labels,
              counts.givenUp());
        });
  }

  private static <T> void forEach(
      Map<ShareKey, T> values, ClusterImage image, BiConsumer<Tags, T> add) {
    values.forEach(
        (key, value) -> {
          TopicInfo topic = image.topic(key.topicId());
          if (topic != null) {
            var partition = new TopicPartition(topic.name(), key.partition());
            add.accept(Scrape.label("group", key.groupId()).and(Scrape.labels(partition)), value);
          }
        });
  }
}
