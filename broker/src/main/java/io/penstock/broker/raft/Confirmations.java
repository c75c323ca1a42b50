package io.penstock.broker.raft;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.grpc.GrpcFactory;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.rpc.RpcFactory;
import org.apache.ratis.rpc.RpcType;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppender;
import org.apache.ratis.util.Timestamp;

/**
 * When each follower last confirmed this leader, dated from when the request left: a reply may have
 * been under way for long enough that its sender has since elected another. Ratis's status gives
 * only the reply's arrival, and counts a refusal as an answer, so its transport is watched instead.
 */
final class Confirmations {
  private static final String PARAMETER = Confirmations.class.getName();

  /** Ratis's own gRPC transport, watched. Public only because Ratis creates it by name. */
  public static final class Transport implements RpcType {
    @Override
    public String name() {
      return Transport.class.getName();
    }

    @Override
    public RpcFactory newFactory(Parameters parameters) {
      Confirmations confirmations = parameters.getNonNull(PARAMETER, Confirmations.class);
      return new GrpcFactory(parameters) {
        @Override
        public LogAppender newLogAppender(
            RaftServer.Division server, LeaderState state, FollowerInfo follower) {
          LogAppender appender =
              super.newLogAppender(server, confirmations.watch(state, follower), follower);
          confirmations.appenders.put(follower.getId(), appender);
          return appender;
        }
      };
    }
  }

  private final Map<RaftPeerId, LogAppender> appenders = new ConcurrentHashMap<>();
  private final Map<RaftPeerId, Timestamp> confirmed = new ConcurrentHashMap<>();

  /** Watches the server that is built with these parameters. */
  Confirmations(Parameters parameters) {
    parameters.put(PARAMETER, this, Confirmations.class);
  }

  /** Sends each follower a heartbeat. */
  void request() {
    appenders.values().forEach(LogAppender::triggerHeartbeat);
  }

  /** How long ago the newest request left that the voter has accepted. */
  long ageMs(Voter voter) {
    Timestamp sent = confirmed.get(voter.peerId());
    return sent == null ? Integer.MAX_VALUE : sent.elapsedTimeMs();
  }

  /** The same for any voter. */
  long newestAgeMs() {
    return confirmed.values().stream()
        .mapToLong(Timestamp::elapsedTimeMs)
        .min()
        .orElse(Integer.MAX_VALUE);
  }

  /** An appender dates each reply and then shows it to the leader's state, on the same thread. */
  LeaderState watch(LeaderState state, FollowerInfo follower) {
    InvocationHandler watcher =
        (_, method, arguments) -> {
          if (method.getName().equals("onAppendEntriesReply")
              && arguments[1] instanceof AppendEntriesReplyProto reply
              && reply.getResult() != AppendEntriesReplyProto.AppendResult.NOT_LEADER) {
            confirmed.put(follower.getId(), follower.getLastRespondedAppendEntriesSendTime());
          }
          try {
            return method.invoke(state, arguments);
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        };
    return (LeaderState)
        Proxy.newProxyInstance(
            LeaderState.class.getClassLoader(), new Class<?>[] {LeaderState.class}, watcher);
  }
}
