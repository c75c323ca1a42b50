package io.penstock.broker.raft;

import static io.penstock.protocol.codec.Codec.INT32;
import static io.penstock.protocol.codec.Codec.INT8;
import static io.penstock.protocol.codec.Codec.TEXT;
import static io.penstock.protocol.codec.Codec.list;
import static io.penstock.protocol.codec.Codec.optional;
import static java.util.Map.entry;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.controller.Command;
import io.penstock.broker.controller.Heartbeat;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.Eligibility;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.MetadataRecord.PutAcl;
import io.penstock.broker.metadata.MetadataRecord.PutBroker;
import io.penstock.broker.metadata.MetadataRecord.PutCredential;
import io.penstock.broker.metadata.MetadataRecord.RemoveCredential;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.QuorumStatus;
import io.penstock.protocol.codec.Codec;
import io.penstock.protocol.codec.Schema;
import java.util.List;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/**
 * The bytes of the metadata, on disk and between brokers. A {@link Schema} derives them from the
 * records' components, so only the numbers of kinds and the exceptions to that rule stand here.
 *
 * <p>A later version may add a component at the end of a struct, with {@link Codec#orElse}. A
 * change that older brokers must not ignore gets a new kind, which they refuse.
 */
final class MetadataFormats {
  private record Snapshot(long imageVersion, List<MetadataRecord> records) {}

  /** A state is stored as its place in this list. */
  private static final List<BrokerInfo.State> STATES =
      List.of(BrokerInfo.State.FENCED, BrokerInfo.State.ACTIVE, BrokerInfo.State.STOPPING);

  private static final Codec<Integer> NUMBER = INT8.as(Byte::intValue, Integer::byteValue);
  private static final Codec<HostPort> ADDRESS = TEXT.as(HostPort::parse, HostPort::toString);
  private static final Schema SCHEMA = schema();

  static final Codec<MetadataRecord> RECORD = SCHEMA.of(MetadataRecord.class);
  static final Codec<List<MetadataRecord>> RECORDS = list(RECORD);
  static final Codec<List<Change>> LOG_ENTRY =
      list(SCHEMA.of(Change.class)).versioned(1, "A metadata log entry");
  static final Codec<ClusterImage> SNAPSHOT =
      SCHEMA
          .of(Snapshot.class)
          .as(
              stored -> ClusterImage.fromRecords(stored.imageVersion(), stored.records()),
              image -> new Snapshot(image.version(), image.toRecords()))
          .versioned(1, "A metadata snapshot");
  static final Codec<Identity.State> IDENTITY =
      SCHEMA.of(Identity.State.class).versioned(1, "The identity");

  static final Codec<PeerCall> CALL = SCHEMA.of(PeerCall.class);
  static final Codec<PeerCall.Head> CALL_HEAD =
      SCHEMA.of(PeerCall.Head.class).versioned(1, "A call between brokers");
  static final Codec<PeerReply> REPLY =
      SCHEMA.of(PeerReply.class).versioned(1, "A reply between brokers");
  static final Codec<PeerReply.Update> UPDATE = SCHEMA.of(PeerReply.Update.class);
  static final Codec<QuorumStatus> STATUS = SCHEMA.of(QuorumStatus.class);

  private MetadataFormats() {}

  private static Schema schema() {
    Schema schema = KafkaCodecs.declareIn(new Schema()).type(HostPort.class, ADDRESS);
    declareRecords(schema);
    declareCommands(schema);
    declareCalls(schema);
    return schema;
  }

  private static void declareRecords(Schema schema) {
    schema
        .component(BrokerInfo.class, "rack", optional(TEXT))
        .component(BrokerInfo.class, "quorumAddress", optional(ADDRESS))
        .component(BrokerInfo.class, "state", NUMBER.as(MetadataFormats::state, STATES::indexOf))
        .component(
            PartitionInfo.class,
            "eligibility",
            schema.of(Eligibility.class).omitting(Eligibility.NONE))
        .component(
            MetadataRecord.Level.class,
            "level",
            INT32.as(MetadataFormats::knownLevel, level -> level))
        .sealed(
            MetadataRecord.class,
            NUMBER,
            /* structs= */ true,
            number -> fromNewerPenstock("Metadata record type " + number),
            entry(1, MetadataRecord.PutBroker.class),
            entry(2, MetadataRecord.RemoveBroker.class),
            entry(3, MetadataRecord.PutTopic.class),
            entry(4, MetadataRecord.RemoveTopic.class),
            entry(5, MetadataRecord.PutPartition.class),
            entry(6, MetadataRecord.ProducerIds.class),
            entry(7, MetadataRecord.PutAcl.class),
            entry(8, MetadataRecord.RemoveAcl.class),
            entry(9, MetadataRecord.PutCredential.class),
            entry(10, MetadataRecord.RemoveCredential.class),
            entry(11, MetadataRecord.Level.class),
            entry(12, MetadataRecord.PutDiscard.class),
            entry(13, MetadataRecord.RemoveDiscards.class),
            entry(14, MetadataRecord.Revision.class))
        .struct(Change.class);
  }

  /** A command ends its call's struct, so it can grow. So can what it carries as a whole record. */
  private static void declareCommands(Schema schema) {
    schema
        .component(
            Command.Register.class,
            "broker",
            only(PutBroker.class, schema).as(PutBroker::broker, PutBroker::new))
        .component(Command.Register.class, "level", INT32.orElse(MetadataLevel.FIRST))
        .component(Command.AllocateProducerIds.class, "atLeast", Codec.INT64.orElse(0L))
        .component(
            Command.CreateAcl.class, "acl", only(PutAcl.class, schema).as(PutAcl::acl, PutAcl::new))
        .component(
            Command.PutCredential.class,
            "credential",
            only(PutCredential.class, schema).as(PutCredential::credential, PutCredential::new))
        .component(
            Command.DeleteCredential.class,
            "key",
            only(RemoveCredential.class, schema).as(RemoveCredential::key, RemoveCredential::new))
        .sealed(
            Command.class,
            NUMBER,
            /* structs= */ false,
            number ->
                new UnsupportedVersionException(
                    "Command type "
                        + number
                        + " is from a newer Penstock; upgrade every broker first"),
            entry(1, Command.Register.class),
            entry(2, Command.Unregister.class),
            entry(3, Command.CreateTopic.class),
            entry(4, Command.DeleteTopic.class),
            entry(5, Command.AddPartitions.class),
            entry(6, Command.AlterConfigs.class),
            entry(7, Command.AllocateProducerIds.class),
            entry(8, Command.AlterIsr.class),
            entry(9, Command.LeaveIsr.class),
            entry(10, Command.ElectLeader.class),
            entry(11, Command.Reassign.class),
            entry(12, Command.CancelReassignment.class),
            entry(13, Command.CreateAcl.class),
            entry(14, Command.DeleteAcls.class),
            entry(15, Command.PutCredential.class),
            entry(16, Command.DeleteCredential.class),
            entry(17, Command.NoteDeletion.class),
            entry(20, Command.StepAside.class),
            entry(21, Command.ConfirmDiscards.class),
            entry(22, Command.RaiseLeaderEpoch.class));
  }

  private static void declareCalls(Schema schema) {
    schema
        .component(
            Heartbeat.class, "wanted", TEXT.as(BrokerInfo.State::valueOf, BrokerInfo.State::name))
        .component(Heartbeat.class, "level", INT32.orElse(MetadataLevel.FIRST))
        .component(Voter.class, "address", optional(ADDRESS))
        .struct(Voter.class)
        .component(QuorumStatus.Member.class, "address", optional(ADDRESS))
        .struct(QuorumStatus.Member.class)
        .component(PeerReply.Outcome.class, "error", KafkaCodecs.ERROR)
        .sealed(
            PeerCall.class,
            NUMBER,
            /* structs= */ true,
            number ->
                new UnsupportedVersionException(
                    "Call type " + number + " is from a newer Penstock"),
            entry(PeerCall.HELLO, PeerCall.Hello.class),
            entry(2, PeerCall.Submit.class),
            entry(3, PeerCall.Beat.class),
            entry(4, PeerCall.Fetch.class),
            entry(5, PeerCall.Describe.class),
            entry(6, PeerCall.SetVote.class),
            entry(7, PeerCall.OpenLog.class),
            entry(PeerCall.INVITE, PeerCall.Invite.class));
  }

  /** A metadata record that must be of one kind. */
  private static <R extends MetadataRecord> Codec<R> only(Class<R> kind, Schema schema) {
    return schema
        .of(MetadataRecord.class)
        .as(
            record -> {
              if (!kind.isInstance(record)) {
                throw new IllegalArgumentException("Expected a " + kind.getSimpleName());
              }
              return kind.cast(record);
            },
            record -> record);
  }

  private static BrokerInfo.State state(int code) {
    if (code < 0 || code >= STATES.size()) {
      throw new IllegalArgumentException("Unknown broker state " + code);
    }
    return STATES.get(code);
  }

  private static int knownLevel(int level) {
    if (level > MetadataLevel.NEWEST) {
      throw fromNewerPenstock("Metadata level " + level);
    }
    return level;
  }

  private static IllegalArgumentException fromNewerPenstock(String what) {
    return new IllegalArgumentException(what + " is from a newer Penstock; upgrade this broker");
  }
}
