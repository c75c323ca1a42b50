package io.penstock.broker.raft;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.config.Settings;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.MetadataProto;
import org.apache.ratis.proto.RaftProtos.RaftGroupIdProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.TermIndexProto;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What Ratis must do under the properties that a broker gives it. */
class RatisPropertiesTest {
  private static final RaftPeer LEADER = RaftPeer.newBuilder().setId("leader").build();
  private static final RaftPeer FOLLOWER = RaftPeer.newBuilder().setId("follower").build();
  private static final RaftGroupId GROUP = RaftGroupId.randomId();

  /** A leader sends from the same index again after each of several refusals. */
  @Test
  void aFollowerStoresAllOfARequestThatOverlapsOneUnderWay(@TempDir Path dir) throws Exception {
    var config =
        QuorumConfig.from(Settings.of(Map.of("controller.quorum.election.timeout.ms", "60000")));
    RaftProperties properties = RatisProperties.create(config, dir);
    RatisProperties.beforeOpeningLog(properties, config, dir, /* onlyVoter= */ false);
    try (RaftServer server =
        RaftServer.newBuilder()
            .setServerId(FOLLOWER.getId())
            .setGroup(RaftGroup.valueOf(GROUP, List.of(LEADER, FOLLOWER)))
            .setProperties(properties)
            .setStateMachine(new BaseStateMachine())
            .build()) {
      server.start();
      for (int first = 0; first < 40; first += 2) {
        var shorter = server.appendEntriesAsync(entries(first, first));
        var longer = server.appendEntriesAsync(entries(first, first + 1));

        assertThat(shorter.get().getResult())
            .isEqualTo(AppendEntriesReplyProto.AppendResult.SUCCESS);
        assertThat(longer.get().getMatchIndex()).isEqualTo(first + 1);
        assertThat(server.getDivision(GROUP).getRaftLog().getFlushIndex()).isEqualTo(first + 1);
      }
    }
  }

  private static AppendEntriesRequestProto entries(long first, long last) {
    var request =
        AppendEntriesRequestProto.newBuilder()
            .setServerRequest(
                RaftRpcRequestProto.newBuilder()
                    .setRequestorId(LEADER.getId().toByteString())
                    .setReplyId(FOLLOWER.getId().toByteString())
                    .setRaftGroupId(RaftGroupIdProto.newBuilder().setId(GROUP.toByteString())))
            .setLeaderTerm(1)
            .setLeaderCommit(-1);
    if (first > 0) {
      request.setPreviousLog(TermIndexProto.newBuilder().setTerm(1).setIndex(first - 1));
    }
    for (long index = first; index <= last; index++) {
      request.addEntries(
          LogEntryProto.newBuilder()
              .setTerm(1)
              .setIndex(index)
              .setMetadataEntry(MetadataProto.getDefaultInstance()));
    }
    return request.build();
  }
}
