package io.penstock.broker.coordinator;

import io.penstock.broker.audit.ChangeLog;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicAdmin;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A coordinator's topic. A key picks one of its partitions, whose leader coordinates that key. */
public final class InternalTopic {
  private static final Logger LOG = LoggerFactory.getLogger(InternalTopic.class);

  private final TopicAdmin metadata;
  private final TopicSpec spec;
  private final int level;
  private boolean warnedOfLevel;
  private CompletableFuture<?> creation = CompletableFuture.completedFuture(null);

  public InternalTopic(TopicAdmin metadata, TopicSpec spec) {
    this(metadata, spec, MetadataLevel.FIRST);
  }

  /** A topic that is created only once the cluster has reached a {@link MetadataLevel}. */
  public InternalTopic(TopicAdmin metadata, TopicSpec spec, int level) {
    this.metadata = metadata;
    this.spec = spec;
    this.level = level;
  }

  public String name() {
    return spec.name();
  }

  /** The key's partition by Kafka's rule, or null while the topic does not exist. */
  public @Nullable PartitionInfo partitionOf(String key, ClusterImage image) {
    TopicInfo topic = image.topic(name());
    if (topic == null) {
      return null;
    }
    int hash = key.hashCode();
    return topic.partition(
        (hash == Integer.MIN_VALUE ? 0 : Math.abs(hash)) % topic.partitions().size());
  }

  /**
   * Completes once the topic exists, or one attempt to create it has failed. All who ask meanwhile
   * share that attempt; if it fails they find no topic, and retry.
   */
  public synchronized CompletableFuture<?> createIfAbsent() {
    if (metadata.image().level() < level) {
      if (!warnedOfLevel) {
        warnedOfLevel = true;
        LOG.warn("A client needs {}, which waits until every broker runs this release", name());
      }
    } else if (creation.isDone() && metadata.image().topic(name()) == null) {
      creation =
          ChangeLog.creating(null, metadata.createTopic(spec, false))
              .handle(
                  (_, failure) -> {
                    if (failure != null
                        && Errors.forException(failure) != Errors.TOPIC_ALREADY_EXISTS) {
                      LOG.warn("Could not create {}: {}", name(), failure.toString());
                    }
                    return true;
                  });
    }
    return creation;
  }
}
