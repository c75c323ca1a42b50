package io.penstock.cli.records;

import io.penstock.client.Transport;
import io.penstock.operations.CommandException;
import java.time.Duration;
import java.util.Set;

/** Where {@code consume} gets records. It hands them to a {@link RecordPrinter}. */
interface RecordSource extends AutoCloseable {
  /** The longest that {@link #print} waits, and so how soon a signal is noticed. */
  Duration WAIT = Duration.ofMillis(200);

  static CommandException noSuchTopic(String topic) {
    return new CommandException(
        "there is no topic '%s'; see 'penstock topics list', or create it".formatted(topic));
  }

  /** Finds the topic and where to start. */
  void start() throws Exception;

  /** Prints up to {@code limit} records and returns true, or waits a while and returns false. */
  boolean print(long limit);

  /** False while a silence says nothing about the topic, as while a group is being joined. */
  boolean isReady();

  /** Whether {@code --until-end} is satisfied. */
  boolean isAtEnd() throws Exception;

  /** Called once everything that was printed has been written out. */
  void finish();

  Set<Transport> transports();

  @Override
  void close();
}
