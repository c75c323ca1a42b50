package io.penstock.operations.group;

import io.penstock.operations.DirectCall;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroupMember;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** A classic group whose members share work and not partitions, as Kafka Connect's workers do. */
public record WorkerGroupDetails(
    String group, String state, String type, int members, List<Worker> workers) {
  private static final short DESCRIBE_VERSION = 5;

  /** All after the host is known only of a Connect worker, and only between rebalances. */
  public record Worker(
      String memberId,
      String clientId,
      String host,
      @Nullable String url,
      @Nullable String role,
      List<String> connectors,
      List<String> tasks) {}

  public static WorkerGroupDetails fetch(Admin admin, Map<String, Object> settings, String groupId)
      throws ExecutionException, InterruptedException {
    var described = admin.describeClassicGroups(List.of(groupId)).all().get();
    Node coordinator = described.values().iterator().next().coordinator();
    var request = new DescribeGroupsRequestData().setGroups(List.of(groupId));
    var group =
        DirectCall.ask(
                settings, coordinator, request, DESCRIBE_VERSION, DescribeGroupsResponseData::new)
            .groups()
            .getFirst();
    Errors.forCode(group.errorCode()).maybeThrow();
    List<Worker> workers =
        group.members().stream()
            .map(member -> worker(group.protocolType(), member))
            .sorted(Comparator.comparing(Worker::clientId).thenComparing(Worker::memberId))
            .toList();
    return new WorkerGroupDetails(
        groupId, group.groupState(), group.protocolType(), workers.size(), workers);
  }

  private static Worker worker(String protocol, DescribedGroupMember member) {
    Optional<ConnectWork> work =
        protocol.equals(ConnectWork.PROTOCOL)
            ? ConnectWork.read(member.memberMetadata(), member.memberAssignment())
            : Optional.empty();
    return new Worker(
        member.memberId(),
        member.clientId(),
        member.clientHost(),
        work.map(ConnectWork::url).orElse(null),
        work.map(known -> known.leader().equals(member.memberId()) ? "leader" : "follower")
            .orElse(null),
        work.map(ConnectWork::connectors).orElse(List.of()),
        work.map(ConnectWork::tasks).orElse(List.of()));
  }
}
