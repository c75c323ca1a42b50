package io.penstock.client.write;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.client.cluster.Metadata;
import io.penstock.link.network.Brokers;
import io.penstock.link.network.Futures;
import io.penstock.link.wire.SessionApis;
import io.penstock.link.wire.SessionApis.ProducerId;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** Gets a producer id from whichever broker answers. */
final class ProducerIdSource {
  /** After this another broker is asked as well, in case the first is frozen. */
  private static final long PATIENCE_NS = SECONDS.toNanos(1);

  private final Metadata metadata;
  private final Brokers brokers;
  private final Runnable wakeup;
  private final long backoffNs;
  private @Nullable ProducerId id;
  private @Nullable CompletableFuture<ProducerId> request;
  private @Nullable Node asked;
  private long askedNs;

  ProducerIdSource(Metadata metadata, Brokers brokers, long backoffNs, Runnable wakeup) {
    this.metadata = metadata;
    this.brokers = brokers;
    this.backoffNs = backoffNs;
    this.wakeup = wakeup;
  }

  /** Null until a broker has answered. Throws if it refused for good; the next call asks again. */
  @Nullable ProducerId get(long nowNs) {
    if (id != null) {
      return id;
    } else if (request == null) {
      ask(nowNs);
    } else if (!request.isDone()) {
      if (nowNs - askedNs > PATIENCE_NS && !metadata.responsiveBroker().equals(asked)) {
        ask(nowNs);
      }
    } else if (!request.isCompletedExceptionally()) {
      id = Futures.resultNow(request);
      request = null;
    } else {
      KafkaException failure = Futures.failureNow(request);
      if (!(failure instanceof RetriableException)) {
        request = null;
        throw failure;
      } else if (nowNs - askedNs >= backoffNs) {
        ask(nowNs);
      }
    }
    return id;
  }

  /** Gives up an id that must not be handed out again. */
  void retire(long producerId) {
    if (id != null && id.id() == producerId) {
      id = null;
    }
  }

  private void ask(long nowNs) {
    asked = metadata.responsiveBroker();
    askedNs = nowNs;
    request = brokers.call(asked, SessionApis.initProducerId());
    var unused = request.whenComplete((result, failure) -> wakeup.run());
  }
}
