package io.penstock.client.produce;

import io.penstock.client.metrics.ClientMetrics;
import io.penstock.client.metrics.MetricGroup;
import io.penstock.client.metrics.NetworkMetrics;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.client.write.TopicCounts;
import io.penstock.client.write.WriteCounts;
import io.penstock.client.write.WriteEngine;
import io.penstock.link.counts.Summary;
import io.penstock.link.counts.Tally;
import io.penstock.protocol.record.Batch;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;

/** Kafka's producer metrics, under its names. They are worked out from counts when read. */
public final class ProducerMetrics implements AutoCloseable {
  private static final String GROUP = "producer-metrics";

  private final Dispatcher dispatcher;
  private final WriteCounts counts;
  private final NetworkMetrics network;
  private final ClientMetrics metrics;
  private final MetricGroup group;
  private final Tally exhausted;
  private final LongAdder flushNs;
  private final LongAdder metadataNs;

  public ProducerMetrics(ProducerConfig config, Dispatcher dispatcher, ClientRuntime runtime) {
    this.dispatcher = dispatcher;
    counts = dispatcher.read(WriteEngine::counts);
    exhausted = new Tally(runtime.links().sampling());
    network = new NetworkMetrics(runtime.sockets(), counts.oneSided);
    metrics = new ClientMetrics(config, "kafka.producer", runtime.metadata());
    group = metrics.group(GROUP);

    metrics.addTransports(GROUP, runtime.links());
    network.publish(metrics, "producer", runtime.sockets().waitNs, name -> 0);
    counts.onNewTopic(this::addTopic);
    addRecords(group, counts.all);
    addBatches();
    addRequests();
    addMemory(config.getLong("buffer.memory"));
    group.gauge("metadata-age", "The seconds since metadata came", runtime.metadata()::ageSeconds);
    flushNs = timer("flush", "flush");
    metadataNs = timer("metadata-wait", "waits for a topic's metadata");
  }

  private Runnable addTopic(String topic, TopicCounts ofTopic) {
    MetricGroup own = metrics.group("producer-topic-metrics", "topic", topic);
    addRecords(own, ofTopic);
    own.meter("byte", "bytes of batches sent", ofTopic.bytes::read);
    addCompression(own, "compression-rate", ofTopic);
    return own::remove;
  }

  private static void addRecords(MetricGroup to, TopicCounts of) {
    to.meter("record-send", "records sent", of.records::read);
    to.meter("record-retry", "records sent again", of.retriedRecords::read);
    to.meter("record-error", "records that failed", of.failedRecords::read);
  }

  private static void addCompression(MetricGroup to, String name, TopicCounts of) {
    to.gauge(
        name,
        "The size of batches over their size before compression",
        () -> of.bytes.read().mean() / of.uncompressedBytes.read().mean());
  }

  private void addBatches() {
    group.meanAndMax("batch-size", "bytes in a batch", counts.all.bytes::read);
    group.meter("batch-split", "batches that were halved", counts.splits::read);
    group.meanAndMax(
        "record-queue-time",
        "milliseconds from a batch's first record to its sending",
        () -> counts.queuedNs.read().inMillis());
    group.max("record-size", "bytes in a record", counts.largestRecordBytes::read);
    group.gauge(
        "record-size-avg",
        "The average bytes in a record",
        () ->
            (counts.all.uncompressedBytes.read().mean() - Batch.HEADER_BYTES)
                / counts.all.records.read().mean());
    addCompression(group, "compression-rate-avg", counts.all);
  }

  private void addRequests() {
    group.meanAndMax(
        "request-latency",
        "milliseconds from sending records to their answer",
        () -> network.sum(peer -> peer.latencyNs).inMillis());
    group.meanAndMax(
        "produce-throttle-time",
        "milliseconds that a quota imposed on a request",
        () -> network.sum(peer -> peer.throttleMs));
    group.gauge(
        "requests-in-flight", "The unanswered requests with records", network::exchangesInFlight);
    group.gauge("records-per-request-avg", "The average records in a request", this::perRequest);
  }

  private double perRequest() {
    Summary requests = network.sum(peer -> peer.exchanges);
    return requests.count() == 0 ? Double.NaN : counts.all.records.read().sum() / requests.count();
  }

  private void addMemory(long bufferBytes) {
    MemoryWaits waits = dispatcher.memoryWaits;
    group.gauge("buffer-total-bytes", "buffer.memory", () -> (double) bufferBytes);
    group.gauge(
        "buffer-available-bytes",
        "The part of buffer.memory that is free",
        () -> (double) dispatcher.read(WriteEngine::availableBytes));
    group.meter("buffer-exhausted", "records refused for want of memory", exhausted::read);
    group.gauge("waiting-threads", "The threads that wait for memory", () -> waits.threads);
    group.gauge(
        "bufferpool-wait-time-ns-total",
        "The nanoseconds spent in waits for memory",
        () -> waits.spentNs.read().total());
    group.gauge(
        "bufferpool-wait-ratio",
        "The share of time in waits for memory, summed over threads",
        () -> waits.spentNs.read().perSecond() / 1e9);
  }

  /** A total of the nanoseconds spent in one of the producer's methods, for it to add to. */
  LongAdder timer(String name, String method) {
    var spentNs = new LongAdder();
    group.gauge(
        name + "-time-ns-total", "The nanoseconds spent in " + method, spentNs::doubleValue);
    return spentNs;
  }

  /** As {@link ClientMetrics#start}. */
  public void start() {
    metrics.start();
  }

  public void onFlush(long startNs) {
    flushNs.add(System.nanoTime() - startNs);
  }

  public void onMetadataWait(long startNs) {
    metadataNs.add(System.nanoTime() - startNs);
  }

  /** Counts a record that never reached a batch. */
  public void onRefused(Exception cause) {
    dispatcher.locked(
        () -> {
          long nowNs = System.nanoTime();
          counts.all.failedRecords.add(nowNs, 1);
          if (cause instanceof BufferExhaustedException) {
            exhausted.add(nowNs, 1);
          }
        });
  }

  public Map<MetricName, ? extends Metric> all() {
    return metrics.all();
  }

  @Override
  public void close() {
    metrics.close();
  }
}
