package io.penstock.broker.raft;

import static io.penstock.broker.raft.MetadataFormats.LOG_ENTRY;
import static io.penstock.broker.raft.MetadataFormats.SNAPSHOT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.controller.Command;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InconsistentClusterIdException;
import org.junit.jupiter.api.Test;

class FormatsTest {
  private static final Uuid CLUSTER = new Uuid(1, 2);

  @Property(seed = "1", tries = 100)
  void everyRecordSurvivesALogEntry(@ForAll long seed) {
    List<Change> changes = List.of(new Change(seed, new Samples(seed).records()));
    assertThat(LOG_ENTRY.decode(LOG_ENTRY.encode(changes))).isEqualTo(changes);
  }

  @Property(seed = "2", tries = 100)
  void everyCallSurvivesTheWire(@ForAll long seed) {
    for (PeerCall call : new Samples(seed).calls()) {
      assertThat(PeerCall.decode(CLUSTER, PeerCall.encode(CLUSTER, call))).isEqualTo(call);
    }
  }

  @Property(seed = "3", tries = 100)
  void damagedCallsAreReadOrRefusedCleanly(@ForAll long seed) {
    Random random = new Random(seed);
    for (PeerCall call : new Samples(seed).calls()) {
      byte[] bytes = PeerCall.encode(CLUSTER, call);
      byte[] cut = Arrays.copyOf(bytes, random.nextInt(bytes.length));
      assertThatThrownBy(() -> PeerCall.decode(CLUSTER, cut))
          .isInstanceOf(IllegalArgumentException.class);

      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      try {
        assertThat(PeerCall.decode(CLUSTER, bytes)).isNotNull();
      } catch (RuntimeException e) {
        assertThat(e).isInstanceOfAny(IllegalArgumentException.class, ApiException.class);
      }
    }
  }

  @Test
  void theSamplesCoverEveryType() {
    Samples samples = new Samples(0);
    assertThat(samples.records().stream().map(Object::getClass).distinct().count())
        .isEqualTo(MetadataRecord.class.getPermittedSubclasses().length);
    assertThat(samples.commands().stream().map(Object::getClass).distinct().count())
        .isEqualTo(Command.class.getPermittedSubclasses().length);
    assertThat(samples.calls().stream().map(Object::getClass).distinct().count())
        .isEqualTo(PeerCall.class.getPermittedSubclasses().length);
  }

  @Test
  void aSnapshotHoldsTheWholeImage() {
    Samples samples = new Samples(0);
    ClusterImage image =
        ClusterImage.fromRecords(
            41,
            List.of(
                new MetadataRecord.PutBroker(samples.broker()),
                    new MetadataRecord.PutTopic(CLUSTER, "t", Map.of("flush.ms", "1")),
                new MetadataRecord.PutPartition(
                        CLUSTER, PartitionInfo.create(0, List.of(1, 2), List.of(2))),
                    new MetadataRecord.ProducerIds(7000),
                new MetadataRecord.PutAcl(samples.acl()),
                    new MetadataRecord.PutCredential(samples.credential())));

    ClusterImage read = SNAPSHOT.decode(SNAPSHOT.encode(image));

    assertThat(read.version()).isEqualTo(41);
    assertThat(read.toRecords()).hasSize(6).isEqualTo(image.toRecords());
  }

  @Test
  void readsStoredBytesWithFieldsAddedLaterButRefusesNewTypesAndVersions() {
    String change = " 00000001 00000017 0000000000000005 00000001 ";
    String record = " 00000006 00000009 ffff";
    assertThat(LOG_ENTRY.decode(hex("01" + change + "02" + record)))
        .containsExactly(new Change(5, List.of(new MetadataRecord.RemoveBroker(9))));
    assertThatThrownBy(() -> LOG_ENTRY.decode(hex("01" + change + "63" + record)))
        .hasMessageContaining("newer Penstock");
    assertThatThrownBy(() -> LOG_ENTRY.decode(hex("02" + change + "02" + record)))
        .hasMessageContaining("version 2");
  }

  @Test
  void aSnapshotThatContradictsItselfIsRefusedAsAnyMalformedOneIs() {
    byte[] removesAnUnknownTopic =
        hex("01 0000000000000005 00000001 04 00000010" + "07".repeat(16));

    assertThatThrownBy(() -> SNAPSHOT.decode(removesAnUnknownTopic))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("contradicts itself");
  }

  @Test
  void applyChecksVersionsAndEpochsAgain() {
    MetadataRecord partition =
        new MetadataRecord.PutPartition(CLUSTER, PartitionInfo.create(0, List.of(1), List.of(1)));
    Change create =
        new Change(0, List.of(new MetadataRecord.PutTopic(CLUSTER, "t", Map.of()), partition));
    ClusterImage image = Change.apply(ClusterImage.EMPTY, List.of(create));

    assertThatThrownBy(() -> Change.apply(image, List.of(create)))
        .hasMessageContaining("decided at version 0");
    assertThatThrownBy(() -> Change.apply(image, List.of(new Change(1, List.of(partition)))))
        .hasMessageContaining("does not follow");
  }

  @Test
  void refusesACallFromAnotherCluster() {
    assertThatThrownBy(
            () ->
                PeerCall.decode(CLUSTER, PeerCall.encode(new Uuid(3, 4), new PeerCall.Describe())))
        .isInstanceOf(InconsistentClusterIdException.class);
  }

  private static byte[] hex(String text) {
    return HexFormat.of().parseHex(text.replace(" ", ""));
  }
}
