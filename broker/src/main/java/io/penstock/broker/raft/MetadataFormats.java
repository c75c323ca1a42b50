package io.penstock.broker.raft;

import static io.penstock.protocol.codec.Codec.INT32;
import static io.penstock.protocol.codec.Codec.INT8;
import static io.penstock.protocol.codec.Codec.TEXT;
import static io.penstock.protocol.codec.Codec.list;
import static io.penstock.protocol.codec.Codec.optional;
import static java.util.Map.entry;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.Eligibility;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.QuotaEntity;
import io.penstock.protocol.codec.Codec;
import io.penstock.protocol.codec.Schema;
import java.util.List;

/**
 * The bytes of the stored metadata. A {@link Schema} derives them from the records' components, so
 * only the numbers of kinds and the exceptions to that rule stand here.
 *
 * <p>A later version may add a component at the end of a struct, with {@link Codec#orElse}. A
 * change that older brokers must not ignore gets a new kind, which they refuse.
 */
final class MetadataFormats {
  private record Snapshot(long imageVersion, List<MetadataRecord> records) {}

  /** A state is stored as its place in this list. */
  private static final List<BrokerInfo.State> STATES =
      List.of(BrokerInfo.State.FENCED, BrokerInfo.State.ACTIVE, BrokerInfo.State.STOPPING);

  static final Codec<Integer> NUMBER = INT8.as(Byte::intValue, Integer::byteValue);
  static final Codec<HostPort> ADDRESS = TEXT.as(HostPort::parse, HostPort::toString);

  /** Absent in the first generation, whose bytes every release reads. */
  static final Codec<Generation> GENERATION =
      new Schema()
          .struct(Generation.Ancestor.class)
          .of(Generation.class)
          .struct()
          .omitting(Generation.FIRST);

  private static final Schema SCHEMA = schema();

  static final Codec<MetadataRecord> RECORD = SCHEMA.of(MetadataRecord.class);
  static final Codec<List<MetadataRecord>> RECORDS = list(RECORD);
  static final Codec<List<Change>> LOG_ENTRY =
      list(SCHEMA.of(Change.class)).versioned(1, "A metadata log entry");
  static final Codec<ClusterImage> SNAPSHOT =
      SCHEMA
          .of(Snapshot.class)
          .as(MetadataFormats::image, image -> new Snapshot(image.version(), image.toRecords()))
          .versioned(1, "A metadata snapshot");
  static final Codec<Identity.State> IDENTITY =
      SCHEMA.of(Identity.State.class).versioned(1, "The identity");

  private MetadataFormats() {}

  static Schema schema() {
    Schema schema = new Schema().type(HostPort.class, ADDRESS);
    KafkaCodecs.declareForRecords(schema);
    return schema
        .component(Voter.class, "address", optional(ADDRESS))
        .struct(Voter.class)
        .type(Generation.class, GENERATION)
        .type(Double.class, Codec.INT64.as(Double::longBitsToDouble, Double::doubleToLongBits))
        .component(QuotaEntity.class, "user", optional(TEXT))
        .component(QuotaEntity.class, "clientId", optional(TEXT))
        .component(QuotaEntity.class, "address", optional(TEXT))
        .struct(QuotaEntity.class)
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
            entry(14, MetadataRecord.Revision.class),
            entry(15, MetadataRecord.PutGroupConfigs.class),
            entry(17, MetadataRecord.PutBrokerConfigs.class),
            entry(16, MetadataRecord.PutQuotas.class))
        .struct(Change.class);
  }

  private static ClusterImage image(Snapshot stored) {
    try {
      return ClusterImage.fromRecords(stored.imageVersion(), stored.records());
    } catch (IllegalStateException e) {
      throw new IllegalArgumentException("The snapshot contradicts itself: " + e.getMessage(), e);
    }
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
