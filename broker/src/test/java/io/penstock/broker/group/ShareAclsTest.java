package io.penstock.broker.group;

import static io.penstock.broker.group.Site.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.network.ControlHandler;
import io.penstock.broker.network.WireClient;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FindCoordinatorRequest.CoordinatorType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.Resource;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a client needs for each request about a share group. Whatever has no ACL is open. */
class ShareAclsTest {
  private static final TopicPartition OPEN = new TopicPartition("open", 0);
  private static final TopicPartition CLOSED = new TopicPartition("closed", 0);

  private static Site site;
  private static Admin admin;

  @BeforeAll
  static void start(@TempDir Path folder) {
    site =
        new Site(
            folder,
            Map.of(
                "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                "allow.everyone.if.no.acl.found", "true",
                "share.coordinator.state.topic.num.partitions", "1"));
    admin = site.admin();
    site.topic(OPEN.topic(), 1);
    site.topic(CLOSED.topic(), 1);
    get(admin.alterShareGroupOffsets("both", Map.of(OPEN, 0L, CLOSED, 0L)).all());
    allowOnly(AclOperation.ALTER_CONFIGS, ResourceType.TOPIC, CLOSED.topic());
  }

  @AfterAll
  static void stop() throws IOException {
    site.close();
  }

  @Test
  void aMemberNeedsReadOnItsGroupAndDescribeOnItsTopics() throws IOException {
    allowOnly(AclOperation.DESCRIBE, ResourceType.GROUP, "watched");
    assertThat(join("watched", OPEN)).isEqualTo(Errors.GROUP_AUTHORIZATION_FAILED);
    assertThat(join("free", CLOSED)).isEqualTo(Errors.TOPIC_AUTHORIZATION_FAILED);
    assertThat(join("free", OPEN)).isEqualTo(Errors.NONE);
  }

  @Test
  void aResetNeedsReadOnTheGroupAndADeletionNeedsDelete() {
    allowOnly(AclOperation.DESCRIBE, ResourceType.GROUP, "guarded");
    assertThatThrownBy(() -> get(admin.alterShareGroupOffsets("guarded", Map.of(OPEN, 0L)).all()))
        .hasCauseInstanceOf(GroupAuthorizationException.class);
    allowOnly(AclOperation.READ, ResourceType.GROUP, "guarded");
    get(admin.alterShareGroupOffsets("guarded", Map.of(OPEN, 0L)).all());
    assertThatThrownBy(() -> get(admin.deleteShareGroupOffsets("guarded", Set.of("open")).all()))
        .hasCauseInstanceOf(GroupAuthorizationException.class);
    assertThatThrownBy(() -> get(admin.deleteShareGroups(List.of("guarded")).all()))
        .hasCauseInstanceOf(GroupAuthorizationException.class);
  }

  @Test
  void aClosedTopicIsNeitherShownNorChanged() {
    var everything = Map.of("both", new ListShareGroupOffsetsSpec());
    assertThat(get(admin.listShareGroupOffsets(everything).partitionsToOffsetInfo("both")))
        .containsOnlyKeys(OPEN);
    assertThatThrownBy(() -> get(admin.alterShareGroupOffsets("both", Map.of(CLOSED, 0L)).all()))
        .hasCauseInstanceOf(TopicAuthorizationException.class);
    assertThatThrownBy(() -> get(admin.deleteShareGroupOffsets("both", Set.of("closed")).all()))
        .hasCauseInstanceOf(TopicAuthorizationException.class);
  }

  @Test
  void onlyBrokersReachTheShareCoordinator() throws IOException {
    assertThat(findCoordinator()).isEqualTo(Errors.NONE);
    WireClient peer = site.connect();
    peer.sendFrame(noOperations());
    assertThat(peer.receiveFrame().remaining()).isEqualTo(2 * Integer.BYTES);

    allowOnly(AclOperation.ALTER, ResourceType.CLUSTER, Resource.CLUSTER_NAME);

    assertThat(findCoordinator()).isEqualTo(Errors.CLUSTER_AUTHORIZATION_FAILED);
    peer.sendFrame(noOperations());
    assertThat(peer.isHungUpOn()).isTrue();
  }

  /** A control request for the share coordinator, with no client id and an empty list. */
  private static byte[] noOperations() {
    return ByteBuffer.allocate(14).putShort(ControlHandler.API_KEY).putShort((short) 1000).array();
  }

  private static Errors findCoordinator() throws IOException {
    var request =
        new FindCoordinatorRequestData()
            .setKeyType(CoordinatorType.SHARE.id())
            .setCoordinatorKeys(List.of("both:" + Uuid.ONE_UUID + ":0"));
    var reply = site.connect().call(request, 6, FindCoordinatorResponseData.class);
    return Errors.forCode(reply.coordinators().getFirst().errorCode());
  }

  private static Errors join(String group, TopicPartition partition) throws IOException {
    var request =
        new ShareGroupHeartbeatRequestData()
            .setGroupId(group)
            .setMemberId("member")
            .setSubscribedTopicNames(List.of(partition.topic()));
    return Errors.forCode(
        site.connect().call(request, 1, ShareGroupHeartbeatResponseData.class).errorCode());
  }

  private static void allowOnly(AclOperation operation, ResourceType type, String name) {
    var binding =
        new AclBinding(
            new ResourcePattern(type, name, PatternType.LITERAL),
            new AccessControlEntry("User:*", "*", operation, AclPermissionType.ALLOW));
    get(admin.createAcls(List.of(binding)).all());
  }
}
