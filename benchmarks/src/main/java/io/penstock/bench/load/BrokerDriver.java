package io.penstock.bench.load;

/**
 * What the drivers of a Kafka-compatible broker share: its topics are made by Kafka's admin calls.
 */
abstract class BrokerDriver implements Driver {
  final Job job;
  private final ScratchTopics topics;

  BrokerDriver(Job job) {
    this.job = job;
    topics = new ScratchTopics(job);
  }

  @Override
  public final String createTopic() {
    return topics.create(job.shape().partitions());
  }

  @Override
  public final void deleteTopic(String topic) {
    topics.delete(topic);
  }

  @Override
  public final void close() {
    topics.close();
  }
}
