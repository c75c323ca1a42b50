package io.penstock.broker.audit;

import static io.penstock.broker.audit.ClientText.quote;

import io.netty.util.NetUtil;
import io.penstock.broker.config.SettingsSchema;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The log of changes. It reads them from each request and its response, so no handler has to know
 * of it; only a topic that is created on the side, and what a timer does, are told to it.
 */
public final class ChangeLog {
  private static final Logger LOG = LoggerFactory.getLogger(ChangeLog.class);

  /** Finds the changes of one API. */
  @FunctionalInterface
  interface Reader<Q extends ApiMessage, R extends ApiMessage> {
    void read(Request<Q> request, R response, Lines lines);
  }

  private final Apis apis;

  private ChangeLog(Apis apis) {
    this.apis = apis;
  }

  /** Logs what these APIs change from now on. Register them all first. */
  public static void watch(Apis apis, SettingsSchema schema) {
    var log = new ChangeLog(apis);
    TopicChanges.addTo(log);
    new SettingChanges(schema).addTo(log);
    AccessChanges.addTo(log);
    new GroupChanges().addTo(log);
    ClusterChanges.addTo(log);
  }

  /**
   * Logs the creation of a topic, if it succeeds, that no CreateTopics asked for.
   *
   * @param cause null if the broker itself wants the topic
   */
  public static CompletableFuture<TopicInfo> creating(
      @Nullable Request<?> cause, CompletableFuture<TopicInfo> creation) {
    // A copy, since a stage that its user has completed or cancelled skips its action.
    return creation
        .thenApply(
            topic -> {
              write(cause, TopicChanges.created(topic));
              return topic;
            })
        .copy();
  }

  public static void memberTimedOut(String groupId, String memberId) {
    write(null, "Member " + quote(memberId) + " timed out of group " + quote(groupId));
  }

  public static void groupExpired(String groupId) {
    write(null, "Deleted unused group " + quote(groupId));
  }

  /** The reader's types must be the API's generated classes. */
  @SuppressWarnings("unchecked")
  <Q extends ApiMessage, R extends ApiMessage> void add(ApiKeys key, Reader<Q, R> reader) {
    apis.wrap(
        key,
        handler ->
            request ->
                // A client that hangs up cancels only the copy, and so cannot hide what it did.
                handler
                    .handle(request)
                    .thenApply(response -> read(reader, (Request<Q>) request, (R) response))
                    .copy());
  }

  private static <Q extends ApiMessage, R extends ApiMessage> R read(
      Reader<Q, R> reader, Request<Q> request, R response) {
    try {
      if (LOG.isInfoEnabled()) {
        reader.read(request, response, new Lines(change -> write(request, change)));
      }
    } catch (RuntimeException e) {
      // The change is made, and its client must hear so.
      LOG.error("Cannot say what {} changed", ApiKeys.forId(response.apiKey()).name, e);
    }
    return response;
  }

  private static void write(@Nullable Request<?> cause, String change) {
    if (cause == null) {
      LOG.info("{}; by this broker", change);
    } else {
      LOG.info(
          "{}; by principal={} client={} address={}",
          change,
          quote(cause.connection().principal().toString()),
          quote(cause.clientId()),
          NetUtil.toSocketAddressString(cause.connection().remoteAddress()));
    }
  }
}
