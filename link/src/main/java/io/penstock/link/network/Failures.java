package io.penstock.link.network;

import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.KafkaException;

/** Gets at the cause of a failed future. */
public final class Failures {
  private Failures() {}

  /** The failure without the future's wrapping, as one of Kafka's exceptions. */
  public static KafkaException unwrap(Throwable failure) {
    Throwable cause = failure;
    while ((cause instanceof CompletionException || cause instanceof ExecutionException)
        && cause.getCause() != null) {
      cause = cause.getCause();
    }
    return cause instanceof KafkaException known ? known : new KafkaException(cause);
  }
}
