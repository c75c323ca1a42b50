package io.penstock.broker.api;

import io.penstock.broker.network.Request;
import io.penstock.broker.partition.Watch;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;

/** A Fetch that waits for enough records. All of it runs on the connection's event loop. */
final class LongPoll {
  private final Request<FetchRequestData> request;
  private final ScheduledExecutorService eventLoop;
  private final int maxBytes;
  private final FetchResponseData response = new FetchResponseData();
  private final List<PartitionFetch> fetches = new ArrayList<>();
  private final CompletableFuture<FetchResponseData> result = new CompletableFuture<>();
  private final List<Watch> watches = new ArrayList<>();
  private final AtomicBoolean woken = new AtomicBoolean();

  LongPoll(Request<FetchRequestData> request, PartitionAccess access, int maxBytes) {
    this.request = request;
    this.eventLoop = request.connection().eventLoop();
    this.maxBytes = maxBytes;
    for (FetchTopic topic : request.body().topics()) {
      var results =
          new FetchableTopicResponse().setTopic(topic.topic()).setTopicId(topic.topicId());
      response.responses().add(results);
      for (FetchPartition wanted : topic.partitions()) {
        var fetch = new PartitionFetch(request, access, topic, wanted);
        fetches.add(fetch);
        results.partitions().add(fetch.result());
      }
    }
  }

  CompletableFuture<FetchResponseData> start() {
    int maxWaitMs = request.body().maxWaitMs();
    if (read() || maxWaitMs <= 0) {
      finish();
      return result;
    }
    Future<?> timer = eventLoop.schedule(() -> poll(true), maxWaitMs, TimeUnit.MILLISECONDS);
    // Also runs when the connection closes and cancels the result.
    var _ =
        result.whenComplete(
            (_, _) -> {
              timer.cancel(false);
              stopWatching();
            });
    poll(false);
    return result;
  }

  private void poll(boolean expired) {
    if (result.isDone()) {
      return;
    }
    stopWatching();
    // Watching begins before the read, so that no change falls between the two.
    woken.set(false);
    if (!expired) {
      fetches.forEach(fetch -> fetch.watch(this::wake).ifPresent(watches::add));
    }
    if (read() || expired) {
      finish();
    } else {
      // A waiting Fetch must not keep deleted segments on disk.
      fetches.forEach(PartitionFetch::release);
    }
  }

  /** Runs on the data agent. */
  private void wake() {
    if (woken.compareAndSet(false, true) && request.connection().isOpen()) {
      eventLoop.execute(() -> poll(false));
    }
  }

  /** Reads every partition, and says whether that is reason to answer. */
  private boolean read() {
    int totalBytes = 0;
    boolean urgent = false;
    boolean anyToWaitFor = false;
    for (PartitionFetch fetch : fetches) {
      // The first batch goes out whatever its size, or the consumer would be stuck before it.
      totalBytes += fetch.read(Math.max(0, maxBytes - totalBytes), totalBytes == 0);
      urgent |= fetch.isUrgent();
      anyToWaitFor |= fetch.isFound();
    }
    return urgent || !anyToWaitFor || totalBytes >= Math.min(request.body().minBytes(), maxBytes);
  }

  private void finish() {
    fetches.forEach(fetch -> fetch.addLeaderHint(response));
    if (!result.complete(response)) {
      fetches.forEach(PartitionFetch::release);
    }
  }

  private void stopWatching() {
    watches.forEach(Watch::cancel);
    watches.clear();
  }
}
