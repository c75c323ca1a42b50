package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.contract.RawClient;
import io.penstock.systemtest.harness.Machine;
import java.util.HexFormat;
import java.util.List;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.message.SyncGroupResponseData;

/** The only member of a classic group, with its metadata and assignment given in hex. */
public final class ConnectWorker {
  /** Kafka Connect 4.3.1's serializers wrote these bytes and the next. */
  public static final String EAGER_WORKER = "0000000a687474703a2f2f773a310000000000000007";

  /** Connector a, and tasks a-10, a-2 and b-0. */
  public static final String EAGER_ASSIGNMENT =
      "0000000000016c00017500000000000000070000000200016100000003ffffffff0000000a000000"
          + "020001620000000100000000";

  private static final int SESSION_MS = 600_000;

  private ConnectWorker() {}

  public static void join(
      String server, String group, String protocol, String metadata, String assignment) {
    var join =
        new JoinGroupRequestData()
            .setGroupId(group)
            .setProtocolType(protocol)
            .setSessionTimeoutMs(SESSION_MS)
            .setRebalanceTimeoutMs(SESSION_MS);
    join.protocols()
        .add(
            new JoinGroupRequestProtocol()
                .setName("any")
                .setMetadata(HexFormat.of().parseHex(metadata)));
    try (var raw = new RawClient(server)) {
      raw.call(
          new FindCoordinatorRequestData().setKey(group), 2, FindCoordinatorResponseData.class);
      var joined =
          Machine.await("the coordinator")
              .until(
                  () -> raw.call(join, 3, JoinGroupResponseData.class),
                  answer -> answer.errorCode() == 0);
      var own =
          new SyncGroupRequestAssignment()
              .setMemberId(joined.memberId())
              .setAssignment(HexFormat.of().parseHex(assignment));
      var sync =
          new SyncGroupRequestData()
              .setGroupId(group)
              .setGenerationId(joined.generationId())
              .setMemberId(joined.memberId())
              .setAssignments(List.of(own));
      assertThat(raw.call(sync, 2, SyncGroupResponseData.class).errorCode()).isZero();
    }
  }
}
