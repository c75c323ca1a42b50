package io.penstock.broker.coordinator;

import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.coordinator.common.runtime.CoordinatorMetrics;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRuntime;
import org.apache.kafka.coordinator.common.runtime.CoordinatorShard;
import org.apache.kafka.coordinator.common.runtime.CoordinatorShardBuilder;
import org.apache.kafka.coordinator.common.runtime.Deserializer;
import org.apache.kafka.coordinator.common.runtime.Serializer;
import org.apache.kafka.server.util.timer.Timer;

/**
 * What one kind of coordinator decides and stores. It is made, and called, on its coordinator's
 * thread.
 *
 * @param <S> the state of one partition
 * @param <U> a stored record
 */
public interface Machine<S extends CoordinatorShard<U>, U> {
  /** A builder of the state for one term of one partition. */
  CoordinatorShardBuilder<S, U> newShard();

  Serializer<U> serializer();

  Deserializer<U> deserializer();

  /**
   * Whether operations are so quick that their partition's data agent may run them, which saves
   * each write two thread hops. Those that {@link MachineHost#callEach} schedules never run there.
   */
  default boolean runsOnAgents() {
    return false;
  }

  /** What the shards' builders are given. */
  default CoordinatorMetrics metrics() {
    return new NoMetrics();
  }

  /** The runtime exists, and has loaded nothing yet. */
  default void onStart(CoordinatorRuntime<S, U> runtime, Timer timer) {}

  /** A term begins to load. The next {@link #newShard} for the partition belongs to it. */
  default void onElected(TopicPartition partition, int leaderEpoch) {}

  /** The term is over. Operations that were scheduled before now still run. */
  default void onResigned(TopicPartition partition) {}

  /** Gives a record that a load has read to the shard that it is loading. */
  default void restore(TopicPartition partition, U record, Consumer<U> replay) {
    replay.accept(record);
  }

  /** The partition's latest shard is loaded. What this schedules runs before any call. */
  default void onLoaded(TopicPartition partition) {}

  /** The partition's latest shard has been dropped, loaded or not. */
  default void onUnloaded(TopicPartition partition) {}

  /** The runtime has stopped. Runs on the thread that closes the coordinator. */
  default void onStop() {}
}
