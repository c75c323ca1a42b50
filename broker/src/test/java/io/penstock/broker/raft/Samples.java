package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.controller.Command;
import io.penstock.broker.controller.Heartbeat;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.Discard;
import io.penstock.broker.metadata.Eligibility;
import io.penstock.broker.metadata.IsrChange;
import io.penstock.broker.metadata.LogEnd;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.QuotaEntity;
import io.penstock.broker.metadata.RecordDeletion;
import io.penstock.broker.metadata.ScramCredential;
import io.penstock.broker.metadata.TopicSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** One seeded value of each type of record, command and call. */
final class Samples {
  private final Random random;

  Samples(long seed) {
    random = new Random(seed);
  }

  List<MetadataRecord> records() {
    return List.of(
        new MetadataRecord.Level(MetadataLevel.NEWEST),
        new MetadataRecord.PutBroker(broker()),
        new MetadataRecord.PutDiscard(new Discard(number(), uuid(), number()), random.nextLong()),
        new MetadataRecord.RemoveDiscards(number(), random.nextLong()),
        new MetadataRecord.Revision(random.nextLong()),
        new MetadataRecord.RemoveBroker(number()),
        new MetadataRecord.PutTopic(uuid(), text(), Map.of(text(), text())),
        new MetadataRecord.RemoveTopic(uuid()),
        new MetadataRecord.PutPartition(
            uuid(),
            new PartitionInfo(
                number(),
                ids(),
                ids(),
                ids(),
                number(),
                number(),
                number(),
                ids(),
                ids(),
                new RecordDeletion(random.nextLong(), number()),
                new Eligibility(ids(), ids(), ids()))),
        new MetadataRecord.ProducerIds(random.nextLong()),
        new MetadataRecord.PutGroupConfigs(text(), Map.of(text(), text())),
        new MetadataRecord.PutQuotas(
            new QuotaEntity(text(), null), Map.of(text(), random.nextDouble())),
        new MetadataRecord.PutBrokerConfigs(random.nextInt(), Map.of(text(), text())),
        new MetadataRecord.PutAcl(acl()),
        new MetadataRecord.RemoveAcl(acl()),
        new MetadataRecord.PutCredential(credential()),
        new MetadataRecord.RemoveCredential(credential().key()));
  }

  List<Command> commands() {
    TopicPartition partition = new TopicPartition(text(), number());
    AlterConfigOp change =
        new AlterConfigOp(
            new ConfigEntry(text(), flag() ? null : text()), pick(AlterConfigOp.OpType.values()));
    return List.of(
        new Command.Register(broker(), number()),
        new Command.Unregister(number()),
        new Command.CreateTopic(
            uuid(),
            new TopicSpec(
                text(), number(), number(), Map.of(number(), ids()), Map.of(text(), text())),
            flag()),
        new Command.DeleteTopic(uuid()),
        new Command.AddPartitions(text(), number(), List.of(ids(), ids()), flag()),
        new Command.AlterConfigs(text(), flag(), List.of(change), flag()),
        new Command.AllocateProducerIds(number(), random.nextLong()),
        new Command.ConfirmDiscards(number(), random.nextLong()),
        new Command.RaiseLeaderEpoch(uuid(), number(), number()),
        new Command.AlterIsr(
            number(),
            random.nextLong(),
            new IsrChange(
                uuid(), number(), number(), number(), Map.of(number(), random.nextLong()))),
        new Command.StepAside(number(), random.nextLong(), uuid(), number()),
        new Command.LeaveIsr(number(), random.nextLong(), uuid(), number()),
        new Command.NoteDeletion(uuid(), number(), new RecordDeletion(random.nextLong(), number())),
        new Command.ElectLeader(partition, pick(ElectionType.values())),
        new Command.Reassign(partition, ids()),
        new Command.CancelReassignment(partition),
        new Command.CreateAcl(acl()),
        new Command.DeleteAcls(flag() ? AclBindingFilter.ANY : acl().toFilter()),
        new Command.AlterGroupConfigs(text(), Map.of(text(), text()), List.of(text())),
        new Command.AlterQuotas(
            new QuotaEntity(null, text()), Map.of(text(), random.nextDouble()), List.of(text())),
        new Command.AlterBrokerConfigs(random.nextInt(), Map.of(text(), text()), List.of(text())),
        new Command.PutCredential(credential()),
        new Command.DeleteCredential(credential().key()));
  }

  List<PeerCall> calls() {
    LogEnd end = new LogEnd(uuid(), number(), number(), number(), random.nextLong());
    Heartbeat heartbeat =
        new Heartbeat(
            number(),
            random.nextLong(),
            random.nextLong(),
            pick(BrokerInfo.State.values()),
            List.of(end),
            number());
    List<PeerCall> calls =
        new ArrayList<>(
            List.of(
                new PeerCall.Hello(),
                new PeerCall.Beat(flag(), heartbeat),
                new PeerCall.Fetch(random.nextLong()),
                new PeerCall.Describe(),
                new PeerCall.Invite(
                    number(),
                    uuid(),
                    List.of(new Voter(number(), uuid(), address())),
                    new Generation(
                        number(),
                        random.nextLong(),
                        uuid(),
                        List.of(new Generation.Ancestor(uuid(), List.of(number()))))),
                new PeerCall.SetVote(number(), flag()),
                new PeerCall.OpenLog(
                    uuid(), List.of(new Voter(number(), uuid(), flag() ? null : address())))));
    commands().forEach(command -> calls.add(new PeerCall.Submit(command)));
    return calls;
  }

  BrokerInfo broker() {
    return new BrokerInfo(
        number(),
        random.nextLong(),
        uuid(),
        uuid(),
        Map.of(text(), address()),
        flag() ? null : text(),
        flag() ? null : address(),
        pick(BrokerInfo.State.values()));
  }

  AclBinding acl() {
    return new AclBinding(
        new ResourcePattern(
            pick(ResourceType.TOPIC, ResourceType.GROUP),
            text(),
            pick(PatternType.LITERAL, PatternType.PREFIXED)),
        new AccessControlEntry(
            text(),
            text(),
            pick(AclOperation.READ, AclOperation.ALL),
            pick(AclPermissionType.ALLOW, AclPermissionType.DENY)));
  }

  ScramCredential credential() {
    return new ScramCredential(
        new ScramCredential.Key(
            text(), pick(ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512)),
        number(),
        text(),
        text(),
        text());
  }

  private HostPort address() {
    return new HostPort(pick("localhost", "10.0.0.1", "fe80::1"), random.nextInt(65_536));
  }

  private String text() {
    return pick("", "a", "naïve\n", "日本語", "😀").repeat(random.nextInt(40));
  }

  private List<Integer> ids() {
    return random.ints(random.nextInt(4)).boxed().toList();
  }

  private Uuid uuid() {
    return new Uuid(random.nextLong(), random.nextLong());
  }

  private int number() {
    return random.nextInt();
  }

  private boolean flag() {
    return random.nextBoolean();
  }

  @SafeVarargs
  private <T> T pick(T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
