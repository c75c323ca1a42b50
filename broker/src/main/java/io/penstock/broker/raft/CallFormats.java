package io.penstock.broker.raft;

import static io.penstock.broker.raft.MetadataFormats.ADDRESS;
import static io.penstock.broker.raft.MetadataFormats.NUMBER;
import static io.penstock.protocol.codec.Codec.INT32;
import static io.penstock.protocol.codec.Codec.TEXT;
import static io.penstock.protocol.codec.Codec.optional;
import static java.util.Map.entry;

import io.penstock.broker.controller.Command;
import io.penstock.broker.controller.Heartbeat;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.MetadataRecord.PutAcl;
import io.penstock.broker.metadata.MetadataRecord.PutBroker;
import io.penstock.broker.metadata.MetadataRecord.PutCredential;
import io.penstock.broker.metadata.MetadataRecord.RemoveCredential;
import io.penstock.broker.metadata.QuorumStatus;
import io.penstock.protocol.codec.Codec;
import io.penstock.protocol.codec.Schema;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/**
 * The bytes of calls between brokers, declared as the {@link MetadataFormats} that they carry are.
 */
final class CallFormats {
  private static final Schema SCHEMA = schema();

  static final Codec<PeerCall> CALL = SCHEMA.of(PeerCall.class);
  static final Codec<PeerCall.Head> CALL_HEAD =
      SCHEMA.of(PeerCall.Head.class).versioned(1, "A call between brokers");
  static final Codec<PeerReply> REPLY =
      SCHEMA.of(PeerReply.class).versioned(1, "A reply between brokers");
  static final Codec<PeerReply.Update> UPDATE = SCHEMA.of(PeerReply.Update.class);
  static final Codec<PeerReply.Testimony> TESTIMONY = SCHEMA.of(PeerReply.Testimony.class);
  static final Codec<QuorumStatus> STATUS = SCHEMA.of(QuorumStatus.class);

  private CallFormats() {}

  private static Schema schema() {
    Schema schema = MetadataFormats.schema();
    KafkaCodecs.declareForCommands(schema);
    declareCommands(schema);
    declareCalls(schema);
    return schema;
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
            entry(22, Command.RaiseLeaderEpoch.class),
            entry(23, Command.AlterGroupConfigs.class),
            entry(25, Command.AlterBrokerConfigs.class),
            entry(24, Command.AlterQuotas.class));
  }

  private static void declareCalls(Schema schema) {
    schema
        .component(
            Heartbeat.class, "wanted", TEXT.as(BrokerInfo.State::valueOf, BrokerInfo.State::name))
        .component(Heartbeat.class, "level", INT32.orElse(MetadataLevel.FIRST))
        .component(QuorumStatus.Member.class, "address", optional(ADDRESS))
        .struct(QuorumStatus.Member.class)
        .struct(PeerReply.Testimony.class)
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
}
