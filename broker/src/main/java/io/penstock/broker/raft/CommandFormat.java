package io.penstock.broker.raft;

import io.penstock.broker.controller.Command;
import io.penstock.broker.controller.Heartbeat;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.FieldReader;
import io.penstock.broker.metadata.FieldWriter;
import io.penstock.broker.metadata.IsrChange;
import io.penstock.broker.metadata.LogEnd;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.RecordDeletion;
import io.penstock.broker.metadata.RecordFormat;
import io.penstock.broker.metadata.TopicSpec;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePatternFilter;
import org.apache.kafka.common.resource.ResourceType;

/**
 * The bytes of a {@link Command}: an int8 type, then its components in the order declared. Brokers,
 * ACLs and credentials travel as their records. Both sit at the end of a struct, so both can grow.
 */
final class CommandFormat {
  private CommandFormat() {}

  static FieldWriter write(FieldWriter out, Command command) {
    return switch (command) {
      case Command.Register c ->
          record(out.int8(1), new MetadataRecord.PutBroker(c.broker())).int32(c.level());
      case Command.Unregister c -> out.int8(2).int32(c.brokerId());
      case Command.CreateTopic c -> spec(out.int8(3).uuid(c.id()), c.spec()).bool(c.validateOnly());
      case Command.DeleteTopic c -> out.int8(4).uuid(c.id());
      case Command.AddPartitions c ->
          out.int8(5)
              .text(c.topic())
              .int32(c.count())
              .list(c.assignments(), FieldWriter::ints)
              .bool(c.validateOnly());
      case Command.AlterConfigs c ->
          out.int8(6)
              .text(c.topic())
              .bool(c.replace())
              .list(c.changes(), CommandFormat::configChange)
              .bool(c.validateOnly());
      case Command.AllocateProducerIds c -> out.int8(7).int32(c.count()).int64(c.atLeast());
      case Command.ConfirmDiscards c -> out.int8(21).int32(c.brokerId()).int64(c.version());
      case Command.RaiseLeaderEpoch c ->
          out.int8(22).uuid(c.topicId()).int32(c.partition()).int32(c.logEpoch());
      case Command.AlterIsr c ->
          isrChange(out.int8(8).int32(c.brokerId()).int64(c.brokerEpoch()), c.change());
      case Command.StepAside c ->
          out.int8(20)
              .int32(c.brokerId())
              .int64(c.brokerEpoch())
              .uuid(c.topicId())
              .int32(c.partition());
      case Command.LeaveIsr c ->
          out.int8(9)
              .int32(c.brokerId())
              .int64(c.brokerEpoch())
              .uuid(c.topicId())
              .int32(c.partition());
      case Command.NoteDeletion c ->
          out.int8(17)
              .uuid(c.topicId())
              .int32(c.partition())
              .int64(c.deletion().beforeOffset())
              .int32(c.deletion().leaderEpoch());
      case Command.ElectLeader c -> partition(out.int8(10), c.partition()).int8(c.type().value);
      case Command.Reassign c -> partition(out.int8(11), c.partition()).ints(c.replicas());
      case Command.CancelReassignment c -> partition(out.int8(12), c.partition());
      case Command.CreateAcl c -> record(out.int8(13), new MetadataRecord.PutAcl(c.acl()));
      case Command.DeleteAcls c -> filter(out.int8(14), c.filter());
      case Command.PutCredential c ->
          record(out.int8(15), new MetadataRecord.PutCredential(c.credential()));
      case Command.DeleteCredential c ->
          record(out.int8(16), new MetadataRecord.RemoveCredential(c.key()));
    };
  }

  static Command read(FieldReader in) {
    int type = in.int8();
    return switch (type) {
      case 1 ->
          new Command.Register(record(in, MetadataRecord.PutBroker.class).broker(), level(in));
      case 2 -> new Command.Unregister(in.int32());
      case 3 -> new Command.CreateTopic(in.uuid(), spec(in), in.bool());
      case 4 -> new Command.DeleteTopic(in.uuid());
      case 5 ->
          new Command.AddPartitions(in.text(), in.int32(), in.list(FieldReader::ints), in.bool());
      case 6 ->
          new Command.AlterConfigs(
              in.text(), in.bool(), in.list(CommandFormat::configChange), in.bool());
      case 7 -> new Command.AllocateProducerIds(in.int32(), in.hasMore() ? in.int64() : 0);
      case 8 -> new Command.AlterIsr(in.int32(), in.int64(), isrChange(in));
      case 9 -> new Command.LeaveIsr(in.int32(), in.int64(), in.uuid(), in.int32());
      case 20 -> new Command.StepAside(in.int32(), in.int64(), in.uuid(), in.int32());
      case 10 -> new Command.ElectLeader(partition(in), ElectionType.valueOf(in.int8()));
      case 11 -> new Command.Reassign(partition(in), in.ints());
      case 12 -> new Command.CancelReassignment(partition(in));
      case 13 -> new Command.CreateAcl(record(in, MetadataRecord.PutAcl.class).acl());
      case 14 -> new Command.DeleteAcls(filter(in));
      case 15 ->
          new Command.PutCredential(record(in, MetadataRecord.PutCredential.class).credential());
      case 16 ->
          new Command.DeleteCredential(record(in, MetadataRecord.RemoveCredential.class).key());
      case 17 ->
          new Command.NoteDeletion(
              in.uuid(), in.int32(), new RecordDeletion(in.int64(), in.int32()));
      case 21 -> new Command.ConfirmDiscards(in.int32(), in.int64());
      case 22 -> new Command.RaiseLeaderEpoch(in.uuid(), in.int32(), in.int32());
      default ->
          throw new UnsupportedVersionException(
              "Command type " + type + " is from a newer Penstock; upgrade every broker first");
    };
  }

  static void writeHeartbeat(FieldWriter out, Heartbeat beat) {
    out.int32(beat.brokerId())
        .int64(beat.brokerEpoch())
        .int64(beat.imageVersion())
        .text(beat.wanted().name());
    out.list(
        beat.logEnds(),
        (w, end) ->
            w.uuid(end.topicId())
                .int32(end.partition())
                .int32(end.leaderEpoch())
                .int32(end.lastEpoch())
                .int64(end.endOffset()));
    out.int32(beat.level());
  }

  static Heartbeat readHeartbeat(FieldReader in) {
    return new Heartbeat(
        in.int32(),
        in.int64(),
        in.int64(),
        BrokerInfo.State.valueOf(in.text()),
        in.list(r -> new LogEnd(r.uuid(), r.int32(), r.int32(), r.int32(), r.int64())),
        level(in));
  }

  private static int level(FieldReader in) {
    return in.hasMore() ? in.int32() : MetadataLevel.FIRST;
  }

  private static FieldWriter record(FieldWriter out, MetadataRecord record) {
    RecordFormat.write(out, record);
    return out;
  }

  private static <T extends MetadataRecord> T record(FieldReader in, Class<T> type) {
    MetadataRecord record = RecordFormat.read(in);
    if (!type.isInstance(record)) {
      throw new IllegalArgumentException("Expected a " + type.getSimpleName());
    }
    return type.cast(record);
  }

  private static FieldWriter spec(FieldWriter out, TopicSpec spec) {
    return out.text(spec.name())
        .int32(spec.partitions())
        .int32(spec.replicationFactor())
        .map(spec.assignments(), FieldWriter::int32, FieldWriter::ints)
        .texts(spec.configs());
  }

  private static TopicSpec spec(FieldReader in) {
    return new TopicSpec(
        in.text(),
        in.int32(),
        in.int32(),
        in.map(FieldReader::int32, FieldReader::ints),
        in.texts());
  }

  private static void configChange(FieldWriter out, AlterConfigOp change) {
    out.text(change.configEntry().name())
        .optionalText(change.configEntry().value())
        .int8(change.opType().id());
  }

  private static AlterConfigOp configChange(FieldReader in) {
    ConfigEntry entry = new ConfigEntry(in.text(), in.optionalText());
    AlterConfigOp.OpType operation = AlterConfigOp.OpType.forId(in.int8());
    if (operation == null) {
      throw new IllegalArgumentException("Unknown operation on config " + entry.name());
    }
    return new AlterConfigOp(entry, operation);
  }

  private static FieldWriter isrChange(FieldWriter out, IsrChange change) {
    return out.uuid(change.topicId())
        .int32(change.partition())
        .int32(change.leaderEpoch())
        .int32(change.partitionEpoch())
        .map(change.isr(), FieldWriter::int32, FieldWriter::int64);
  }

  private static IsrChange isrChange(FieldReader in) {
    return new IsrChange(
        in.uuid(),
        in.int32(),
        in.int32(),
        in.int32(),
        in.map(FieldReader::int32, FieldReader::int64));
  }

  private static FieldWriter partition(FieldWriter out, TopicPartition partition) {
    return out.text(partition.topic()).int32(partition.partition());
  }

  private static TopicPartition partition(FieldReader in) {
    return new TopicPartition(in.text(), in.int32());
  }

  private static FieldWriter filter(FieldWriter out, AclBindingFilter filter) {
    ResourcePatternFilter pattern = filter.patternFilter();
    AccessControlEntryFilter entry = filter.entryFilter();
    out.int8(pattern.resourceType().code())
        .optionalText(pattern.name())
        .int8(pattern.patternType().code());
    out.optionalText(entry.principal()).optionalText(entry.host());
    return out.int8(entry.operation().code()).int8(entry.permissionType().code());
  }

  private static AclBindingFilter filter(FieldReader in) {
    return new AclBindingFilter(
        new ResourcePatternFilter(
            ResourceType.fromCode(in.int8()), in.optionalText(), PatternType.fromCode(in.int8())),
        new AccessControlEntryFilter(
            in.optionalText(),
            in.optionalText(),
            AclOperation.fromCode(in.int8()),
            AclPermissionType.fromCode(in.int8())));
  }
}
