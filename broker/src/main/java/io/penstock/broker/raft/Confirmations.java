package io.penstock.broker.raft;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.grpc.GrpcFactory;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.rpc.RpcFactory;
import org.apache.ratis.rpc.RpcType;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppender;

/**
 * When each follower last confirmed this leader, dated from when the request left: a reply may have
 * been under way for long enough that its sender has since elected another. Ratis's status gives
 * only the reply's arrival, and the other date is reached through its transport.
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
          confirmations.followers.put(follower.getId(), follower);
          return super.newLogAppender(server, state, follower);
        }
      };
    }
  }

  private final Map<RaftPeerId, FollowerInfo> followers = new ConcurrentHashMap<>();

  /** Watches the server that is built with these parameters. */
  Confirmations(Parameters parameters) {
    parameters.put(PARAMETER, this, Confirmations.class);
  }

  /** How long ago the newest request left that the voter has answered. */
  long ageMs(Voter voter) {
    FollowerInfo follower = followers.get(voter.peerId());
    return follower == null
        ? Integer.MAX_VALUE
        : follower.getLastRespondedAppendEntriesSendTime().elapsedTimeMs();
  }
}
