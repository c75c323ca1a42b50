package io.penstock.broker.metadata;

import io.penstock.broker.config.HostPort;
import java.util.List;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/**
 * The bytes of a {@link MetadataRecord}: an int8 type and a struct, in {@link FieldReader}'s terms.
 * A later version may add fields at the end of a struct. A change that older brokers must not
 * ignore gets a new type, which they refuse.
 *
 * <pre>
 *  1 PutBroker         id, epoch, folder id, incarnation, endpoints, rack?, quorum address?, state
 *  2 RemoveBroker      id
 *  3 PutTopic          id, name, configs
 *  4 RemoveTopic       id
 *  5 PutPartition      topic id, index, replicas, isr, suspects, leader, leader epoch,
 *                      partition epoch, adding, removing, deletion offset, deletion epoch;
 *                      then, unless all three are empty: eligible, last known, intact
 *  6 ProducerIds       next
 *  7 PutAcl            resource type, name, pattern type, principal, host, operation, permission
 *  8 RemoveAcl         the same
 *  9 PutCredential     user, mechanism, iterations, salt, stored key, server key
 * 10 RemoveCredential  user, mechanism
 * 11 Level             level
 * 12 PutDiscard        broker id, topic id, partition, version
 * 13 RemoveDiscards    broker id, version
 * 14 Revision          revision
 * </pre>
 */
public final class RecordFormat {
  private static final int PUT_BROKER = 1;
  private static final int REMOVE_BROKER = 2;
  private static final int PUT_TOPIC = 3;
  private static final int REMOVE_TOPIC = 4;
  private static final int PUT_PARTITION = 5;
  private static final int PRODUCER_IDS = 6;
  private static final int PUT_ACL = 7;
  private static final int REMOVE_ACL = 8;
  private static final int PUT_CREDENTIAL = 9;
  private static final int REMOVE_CREDENTIAL = 10;
  private static final int LEVEL = 11;
  private static final int PUT_DISCARD = 12;
  private static final int REMOVE_DISCARDS = 13;
  private static final int REVISION = 14;

  /** A state is stored as its place in this list. */
  private static final List<BrokerInfo.State> STATES =
      List.of(BrokerInfo.State.FENCED, BrokerInfo.State.ACTIVE, BrokerInfo.State.STOPPING);

  private RecordFormat() {}

  public static void write(FieldWriter out, MetadataRecord record) {
    switch (record) {
      case MetadataRecord.PutBroker r ->
          out.int8(PUT_BROKER).struct(s -> writeBroker(s, r.broker()));
      case MetadataRecord.RemoveBroker r -> out.int8(REMOVE_BROKER).struct(s -> s.int32(r.id()));
      case MetadataRecord.PutTopic r ->
          out.int8(PUT_TOPIC).struct(s -> s.uuid(r.id()).text(r.name()).texts(r.configs()));
      case MetadataRecord.RemoveTopic r -> out.int8(REMOVE_TOPIC).struct(s -> s.uuid(r.id()));
      case MetadataRecord.PutPartition r ->
          out.int8(PUT_PARTITION).struct(s -> writePartition(s.uuid(r.topicId()), r.partition()));
      case MetadataRecord.ProducerIds r -> out.int8(PRODUCER_IDS).struct(s -> s.int64(r.next()));
      case MetadataRecord.PutAcl r -> out.int8(PUT_ACL).struct(s -> writeAcl(s, r.acl()));
      case MetadataRecord.RemoveAcl r -> out.int8(REMOVE_ACL).struct(s -> writeAcl(s, r.acl()));
      case MetadataRecord.PutCredential r ->
          out.int8(PUT_CREDENTIAL).struct(s -> writeCredential(s, r.credential()));
      case MetadataRecord.RemoveCredential r ->
          out.int8(REMOVE_CREDENTIAL).struct(s -> writeKey(s, r.key()));
      case MetadataRecord.PutDiscard(Discard d, long version) ->
          out.int8(PUT_DISCARD)
              .struct(
                  s -> s.int32(d.brokerId()).uuid(d.topicId()).int32(d.partition()).int64(version));
      case MetadataRecord.RemoveDiscards r ->
          out.int8(REMOVE_DISCARDS).struct(s -> s.int32(r.brokerId()).int64(r.version()));
      case MetadataRecord.Revision r -> out.int8(REVISION).struct(s -> s.int64(r.revision()));
      case MetadataRecord.Level r -> out.int8(LEVEL).struct(s -> s.int32(r.level()));
    }
  }

  public static MetadataRecord read(FieldReader reader) {
    int type = reader.int8();
    FieldReader in = reader.struct();
    return switch (type) {
      case PUT_BROKER -> new MetadataRecord.PutBroker(readBroker(in));
      case REMOVE_BROKER -> new MetadataRecord.RemoveBroker(in.int32());
      case PUT_TOPIC -> new MetadataRecord.PutTopic(in.uuid(), in.text(), in.texts());
      case REMOVE_TOPIC -> new MetadataRecord.RemoveTopic(in.uuid());
      case PUT_PARTITION -> new MetadataRecord.PutPartition(in.uuid(), readPartition(in));
      case PRODUCER_IDS -> new MetadataRecord.ProducerIds(in.int64());
      case PUT_ACL -> new MetadataRecord.PutAcl(readAcl(in));
      case REMOVE_ACL -> new MetadataRecord.RemoveAcl(readAcl(in));
      case PUT_CREDENTIAL -> new MetadataRecord.PutCredential(readCredential(in));
      case REMOVE_CREDENTIAL -> new MetadataRecord.RemoveCredential(readKey(in));
      case PUT_DISCARD ->
          new MetadataRecord.PutDiscard(new Discard(in.int32(), in.uuid(), in.int32()), in.int64());
      case REMOVE_DISCARDS -> new MetadataRecord.RemoveDiscards(in.int32(), in.int64());
      case REVISION -> new MetadataRecord.Revision(in.int64());
      case LEVEL -> new MetadataRecord.Level(readLevel(in));
      default ->
          throw new IllegalArgumentException(
              "Metadata record type " + type + " is from a newer Penstock; upgrade this broker");
    };
  }

  private static int readLevel(FieldReader in) {
    int level = in.int32();
    if (level > MetadataLevel.NEWEST) {
      throw new IllegalArgumentException(
          "Metadata level " + level + " is from a newer Penstock; upgrade this broker");
    }
    return level;
  }

  private static void writeBroker(FieldWriter out, BrokerInfo broker) {
    out.int32(broker.id())
        .int64(broker.epoch())
        .uuid(broker.folderId())
        .uuid(broker.incarnation())
        .map(broker.endpoints(), FieldWriter::text, (w, address) -> w.text(address.toString()))
        .optionalText(broker.rack())
        .optionalAddress(broker.quorumAddress())
        .int8(STATES.indexOf(broker.state()));
  }

  private static BrokerInfo readBroker(FieldReader in) {
    return new BrokerInfo(
        in.int32(),
        in.int64(),
        in.uuid(),
        in.uuid(),
        in.map(FieldReader::text, r -> HostPort.parse(r.text())),
        in.optionalText(),
        in.optionalAddress(),
        state(in.int8()));
  }

  private static BrokerInfo.State state(int code) {
    if (code < 0 || code >= STATES.size()) {
      throw new IllegalArgumentException("Unknown broker state " + code);
    }
    return STATES.get(code);
  }

  private static void writePartition(FieldWriter out, PartitionInfo p) {
    out.int32(p.index())
        .ints(p.replicas())
        .ints(p.isr())
        .ints(p.suspects())
        .int32(p.leader())
        .int32(p.leaderEpoch())
        .int32(p.partitionEpoch())
        .ints(p.adding())
        .ints(p.removing())
        .int64(p.deletion().beforeOffset())
        .int32(p.deletion().leaderEpoch());
    Eligibility eligibility = p.eligibility();
    if (!eligibility.equals(Eligibility.NONE)) {
      out.ints(eligibility.eligible()).ints(eligibility.lastKnown()).ints(eligibility.intact());
    }
  }

  private static PartitionInfo readPartition(FieldReader in) {
    return new PartitionInfo(
        in.int32(),
        in.ints(),
        in.ints(),
        in.ints(),
        in.int32(),
        in.int32(),
        in.int32(),
        in.ints(),
        in.ints(),
        new RecordDeletion(in.int64(), in.int32()),
        in.hasMore() ? new Eligibility(in.ints(), in.ints(), in.ints()) : Eligibility.NONE);
  }

  private static void writeAcl(FieldWriter out, AclBinding acl) {
    ResourcePattern pattern = acl.pattern();
    AccessControlEntry entry = acl.entry();
    out.int8(pattern.resourceType().code()).text(pattern.name()).int8(pattern.patternType().code());
    out.text(entry.principal()).text(entry.host());
    out.int8(entry.operation().code()).int8(entry.permissionType().code());
  }

  private static AclBinding readAcl(FieldReader in) {
    return new AclBinding(
        new ResourcePattern(
            ResourceType.fromCode(in.int8()), in.text(), PatternType.fromCode(in.int8())),
        new AccessControlEntry(
            in.text(),
            in.text(),
            AclOperation.fromCode(in.int8()),
            AclPermissionType.fromCode(in.int8())));
  }

  private static void writeCredential(FieldWriter out, ScramCredential value) {
    writeKey(out, value.key());
    out.int32(value.iterations())
        .text(value.salt())
        .text(value.storedKey())
        .text(value.serverKey());
  }

  private static ScramCredential readCredential(FieldReader in) {
    return new ScramCredential(readKey(in), in.int32(), in.text(), in.text(), in.text());
  }

  private static void writeKey(FieldWriter out, ScramCredential.Key key) {
    out.text(key.user()).int8(key.mechanism().type());
  }

  private static ScramCredential.Key readKey(FieldReader in) {
    return new ScramCredential.Key(in.text(), ScramMechanism.fromType(in.int8()));
  }
}
