package io.penstock.broker.raft;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.protocol.codec.Codec;
import io.penstock.stress.FuzzTarget;
import io.penstock.stress.Inputs;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/**
 * The metadata's log entries, snapshots and identity, as they are once their CRC has been checked,
 * and the calls and replies between brokers. The first byte says which.
 */
final class MetadataFuzz implements FuzzTarget {
  private static final Uuid ID = new Uuid(1, 2);
  private static final List<Codec<?>> CODECS =
      List.of(
          MetadataFormats.LOG_ENTRY,
          MetadataFormats.SNAPSHOT,
          MetadataFormats.IDENTITY,
          CallFormats.CALL,
          CallFormats.REPLY);

  @Override
  public List<byte[]> seeds() {
    var samples = new Samples(1);
    List<byte[]> seeds = new ArrayList<>();
    for (MetadataRecord record : samples.records()) {
      seeds.add(seed(MetadataFormats.LOG_ENTRY, List.of(new Change(0, List.of(record)))));
    }
    samples.calls().forEach(call -> seeds.add(seed(CallFormats.CALL, call)));
    List<MetadataRecord> stored = new ArrayList<>(samples.records());
    stored.removeIf(record -> !record.getClass().getSimpleName().matches("Level|Put(?!Part).*"));
    stored.add(new MetadataRecord.PutTopic(ID, "t", Map.of()));
    stored.add(
        new MetadataRecord.PutPartition(ID, PartitionInfo.create(0, List.of(1), List.of(1))));
    seeds.add(seed(MetadataFormats.SNAPSHOT, ClusterImage.fromRecords(9, stored)));
    var voter = new Voter(1, ID, samples.broker().quorumAddress());
    var generation = new Generation(2, 3, ID, List.of(new Generation.Ancestor(ID, List.of(4))));
    var identity = new Identity.State(1, ID, ID, true, 5, List.of(voter), generation);
    seeds.add(seed(MetadataFormats.IDENTITY, identity));
    var refusal = PeerReply.Outcome.failure(new UnsupportedVersionException("no"));
    seeds.add(
        seed(CallFormats.REPLY, new PeerReply(voter, ID, 1, List.of(voter), refusal, generation)));
    return seeds;
  }

  @Override
  public boolean accepts(byte[] input) {
    return accepts(CODECS.get(Inputs.choice(input, CODECS.size())), Inputs.rest(input));
  }

  private static <T> boolean accepts(Codec<T> codec, byte[] bytes) {
    T value;
    try {
      value = codec.decode(bytes);
    } catch (IllegalArgumentException | UnsupportedVersionException _) {
      return false;
    }
    T again = codec.decode(codec.encode(value));
    if (value instanceof ClusterImage image && again instanceof ClusterImage copy) {
      assertThat(copy.toRecords()).containsExactlyInAnyOrderElementsOf(image.toRecords());
    } else {
      assertThat(codec.encode(again)).isEqualTo(codec.encode(value));
    }
    return true;
  }

  private static <T> byte[] seed(Codec<T> codec, T value) {
    return Inputs.choosing(CODECS.indexOf(codec), codec.encode(value));
  }
}
