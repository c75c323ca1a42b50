package io.penstock.broker.share.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.apache.kafka.common.requests.ShareRequestMetadata.FINAL_EPOCH;
import static org.apache.kafka.common.requests.ShareRequestMetadata.INITIAL_EPOCH;

import io.penstock.broker.api.ApiSettings;
import io.penstock.broker.api.PartitionAccess;
import io.penstock.broker.config.Settings;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.share.Answers;
import io.penstock.broker.share.Seats;
import io.penstock.broker.share.Verdict;
import io.penstock.broker.share.fetch.Round.Outcome;
import io.penstock.broker.share.fetch.Round.Wish;
import io.penstock.broker.share.fetch.ShareSessions.Member;
import io.penstock.broker.share.state.ShareRules;
import io.penstock.broker.share.state.ShareSettings;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.ShareSessionLimitReachedException;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/** Checks each ShareFetch and ShareAcknowledge, and starts its {@link Round}. */
public final class ShareFetchApis {
  private static final int MAX_MEMBER_ID_CHARS = 36;
  private static final byte RECORD_LIMIT = 1;

  private final Settings settings;
  private final PartitionAccess access;
  private final ShareSessions sessions;
  private final int maxResponseBytes;

  public ShareFetchApis(Settings settings, PartitionAccess access, Seats seats) {
    this.settings = settings;
    this.access = access;
    sessions = new ShareSessions(access, seats, settings.get(ShareSettings.MAX_SESSIONS));
    maxResponseBytes = settings.get(ApiSettings.FETCH_MAX_BYTES);
  }

  public void register(Apis apis) {
    apis.register(ApiKeys.SHARE_FETCH, ShareFetchRequestData.class, this::fetch);
    apis.register(ApiKeys.SHARE_ACKNOWLEDGE, ShareAcknowledgeRequestData.class, this::acknowledge);
  }

  private CompletableFuture<ShareFetchResponseData> fetch(Request<ShareFetchRequestData> request) {
    ShareFetchRequestData body = request.body();
    Connection connection = request.connection();
    Member member;
    ShareSession session;
    Wish wish;
    try {
      member = member(connection, body.groupId(), body.memberId());
      wish = wish(body);
      session = sessionToFetch(member, connection, body);
    } catch (ApiException e) {
      return refuse(request, e);
    }
    var result = new CompletableFuture<ShareFetchResponseData>();
    Function<Map<SeatKey, Outcome>, ShareFetchResponseData> reply =
        outcomes -> {
          session.failing =
              outcomes.values().stream().anyMatch(outcome -> outcome.fetchError != null);
          return new ShareReplies(access, connection)
              .fetched(outcomes)
              .setAcquisitionLockTimeoutMs(lockMs(member));
        };
    Round round = begin(member, session, body.shareSessionEpoch(), wish, result, reply);
    for (var topic : body.topics()) {
      for (var partition : topic.partitions()) {
        var key = new SeatKey(topic.topicId(), partition.partitionIndex());
        session.add(key);
        if (!partition.acknowledgementBatches().isEmpty()) {
          answer(
              session,
              round,
              key,
              answers -> {
                for (var batch : partition.acknowledgementBatches()) {
                  long first = batch.firstOffset();
                  add(
                      answers,
                      first,
                      batch.lastOffset(),
                      batch.acknowledgeTypes(),
                      body.isRenewAck());
                }
              });
        }
      }
    }
    for (var topic : body.forgottenTopicsData()) {
      topic.partitions().forEach(index -> session.forget(new SeatKey(topic.topicId(), index)));
    }
    round.start();
    return result;
  }

  private CompletableFuture<ShareAcknowledgeResponseData> acknowledge(
      Request<ShareAcknowledgeRequestData> request) {
    ShareAcknowledgeRequestData body = request.body();
    Connection connection = request.connection();
    Member member;
    ShareSession session;
    try {
      member = member(connection, body.groupId(), body.memberId());
      session = continued(member, connection, body.shareSessionEpoch());
    } catch (ApiException e) {
      return completedFuture(
          new ShareAcknowledgeResponseData()
              .setErrorCode(Errors.forException(e).code())
              .setErrorMessage(e.getMessage()));
    }
    var result = new CompletableFuture<ShareAcknowledgeResponseData>();
    Function<Map<SeatKey, Outcome>, ShareAcknowledgeResponseData> reply =
        outcomes ->
            new ShareReplies(access, connection)
                .acknowledged(outcomes)
                .setAcquisitionLockTimeoutMs(lockMs(member));
    Round round = begin(member, session, body.shareSessionEpoch(), Wish.NOTHING, result, reply);
    for (var topic : body.topics()) {
      for (var partition : topic.partitions()) {
        answer(
            session,
            round,
            new SeatKey(topic.topicId(), partition.partitionIndex()),
            answers -> {
              for (var batch : partition.acknowledgementBatches()) {
                long first = batch.firstOffset();
                add(
                    answers,
                    first,
                    batch.lastOffset(),
                    batch.acknowledgeTypes(),
                    body.isRenewAck());
              }
            });
      }
    }
    round.start();
    return result;
  }

  private <T> Round begin(
      Member member,
      ShareSession session,
      int epoch,
      Wish wish,
      CompletableFuture<T> result,
      Function<Map<SeatKey, Outcome>, T> reply) {
    var round =
        new Round(
            session,
            wish,
            outcomes -> {
              if (epoch == FINAL_EPOCH || session.isOvergrown()) {
                outcomes.values().forEach(outcome -> outcome.deal = null);
                sessions.close(member, session);
              }
              // Cancelled on this very thread, so no reply with open files can be left over.
              if (!result.isCancelled()) {
                try {
                  result.complete(reply.apply(outcomes));
                } catch (RuntimeException e) {
                  sessions.close(member, session);
                  result.completeExceptionally(e);
                }
              }
            });
    session.begin(round);
    var _ =
        result.exceptionally(
            _ -> {
              round.hurry(); // Or its timer would keep a closed session until it fires.
              return null;
            });
    return round;
  }

  private Member member(Connection connection, @Nullable String groupId, @Nullable String id) {
    if (groupId == null || groupId.isEmpty()) {
      throw new InvalidRequestException("The request has no group id");
    } else if (!access
        .authorizer()
        .authorize(connection, AclOperation.READ, ResourceType.GROUP, groupId)) {
      throw Errors.GROUP_AUTHORIZATION_FAILED.exception();
    } else if (id == null || id.isEmpty() || id.length() > MAX_MEMBER_ID_CHARS) {
      throw new InvalidRequestException(
          "A member id has 1 to " + MAX_MEMBER_ID_CHARS + " characters");
    }
    return new Member(groupId, id);
  }

  private Wish wish(ShareFetchRequestData body) {
    if (body.isRenewAck()
        && (body.maxBytes() | body.minBytes() | body.maxRecords() | body.maxWaitMs()) != 0) {
      throw new InvalidRequestException("A ShareFetch that renews locks must ask for no records");
    } else if (body.shareAcquireMode() < 0 || body.shareAcquireMode() > RECORD_LIMIT) {
      throw new InvalidRequestException("There is no acquire mode " + body.shareAcquireMode());
    }
    return body.shareSessionEpoch() == FINAL_EPOCH
        ? Wish.NOTHING
        : new Wish(
            body.maxRecords(),
            body.shareAcquireMode() == RECORD_LIMIT,
            body.minBytes(),
            Math.min(body.maxBytes(), maxResponseBytes),
            body.maxWaitMs());
  }

  private ShareSession sessionToFetch(
      Member member, Connection connection, ShareFetchRequestData body) {
    if (body.shareSessionEpoch() != INITIAL_EPOCH) {
      return continued(member, connection, body.shareSessionEpoch());
    }
    if (body.topics().stream()
        .flatMap(topic -> topic.partitions().stream())
        .anyMatch(partition -> !partition.acknowledgementBatches().isEmpty())) {
      throw new InvalidRequestException("A new share session has nothing to acknowledge");
    }
    return sessions.open(member, connection);
  }

  private ShareSession continued(Member member, Connection connection, int epoch) {
    if (epoch == INITIAL_EPOCH) {
      throw Errors.INVALID_SHARE_SESSION_EPOCH.exception();
    }
    ShareSession session = sessions.get(member, connection);
    if (epoch != FINAL_EPOCH) {
      session.advance(epoch);
    }
    return session;
  }

  private int lockMs(Member member) {
    return ShareRules.of(member.groupId(), settings, access.metadata().image()).lockDurationMs();
  }

  /** A client that finds no room tries again at once, so that refusal takes the fetch's time. */
  private static CompletableFuture<ShareFetchResponseData> refuse(
      Request<ShareFetchRequestData> request, ApiException error) {
    var response =
        new ShareFetchResponseData()
            .setErrorCode(Errors.forException(error).code())
            .setErrorMessage(error.getMessage());
    if (!(error instanceof ShareSessionLimitReachedException)) {
      return completedFuture(response);
    }
    var result = new CompletableFuture<ShareFetchResponseData>();
    int waitMs = request.body().maxWaitMs();
    Future<?> timer =
        request
            .connection()
            .eventLoop()
            .schedule(() -> result.complete(response), waitMs, TimeUnit.MILLISECONDS);
    var _ = result.whenComplete((_, _) -> timer.cancel(false));
    return result;
  }

  private static void answer(
      ShareSession session, Round round, SeatKey key, Consumer<Answers> parse) {
    try {
      var answers = new Answers();
      parse.accept(answers);
      session.answer(round, key, answers);
    } catch (ApiException e) {
      round.settle(key, e);
    }
  }

  /** Adds a batch that has one type for all its offsets, or one for each. */
  private static void add(
      Answers answers, long firstOffset, long lastOffset, List<Byte> types, boolean mayRenew) {
    if (types.isEmpty() || (types.size() > 1 && lastOffset - firstOffset != types.size() - 1)) {
      throw new InvalidRequestException("An acknowledgement has one type, or one for each offset");
    }
    for (int from = 0, to; from < types.size(); from = to) {
      byte type = types.get(from);
      Verdict verdict = Verdict.ofKafka(type);
      if (verdict == null || (verdict == Verdict.RENEW && !mayRenew)) {
        throw new InvalidRequestException("This request can't have acknowledge type " + type);
      }
      to = from + 1;
      while (to < types.size() && types.get(to) == type) {
        to++;
      }
      answers.add(
          firstOffset + from, to == types.size() ? lastOffset : firstOffset + to - 1, verdict);
    }
  }
}
