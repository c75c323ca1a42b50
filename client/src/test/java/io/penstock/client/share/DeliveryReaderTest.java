package io.penstock.client.share;

import static io.penstock.link.Acknowledgement.ACCEPT;
import static io.penstock.link.Acknowledgement.GAP;
import static io.penstock.link.Acknowledgement.REJECT;
import static io.penstock.link.Acknowledgement.RELEASE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.consumer.Decoder;
import io.penstock.client.script.ScriptedShareLink;
import io.penstock.link.Acknowledgement;
import io.penstock.link.Acknowledgement.Run;
import io.penstock.link.Delivery.Range;
import io.penstock.link.Delivery.Step;
import io.penstock.link.Transport;
import io.penstock.link.counts.Sampling;
import io.penstock.link.counts.Traffic;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;

/** A gap gives a record up for good, so no mishap may turn a record into one. */
class DeliveryReaderTest {
  private static final TopicIdPartition PARTITION = new TopicIdPartition(new Uuid(1, 2), 0, "t");

  @Test
  void everyOffsetThatWasDealtGetsItsOneAnswer() {
    for (long seed = 0; seed < 500; seed++) {
      new Trial(seed).run();
    }
  }

  /** One delivery with holes, poison, corrupt batches, errors and waits, answered in any order. */
  private static final class Trial {
    private final long seed;
    private final Random dice;
    private final ScriptedShareLink link = new ScriptedShareLink(Transport.SHM, 1);
    private final Hand<String, String> hand = new Hand<>(_ -> {});
    private final Map<Long, Short> counts = new TreeMap<>();
    private final Map<Long, Byte> expected = new TreeMap<>();
    private final Set<Long> erredOnce = new HashSet<>();
    private long lastStored = -1;

    Trial(long seed) {
      this.seed = seed;
      dice = new Random(seed);
    }

    void run() {
      List<Range> ranges = new ArrayList<>();
      for (long first = dice.nextInt(5); first < 60; first += dice.nextInt(3)) {
        var range = new Range(first, first + dice.nextInt(15), (short) dice.nextInt(1, 5));
        ranges.add(range);
        for (; first <= range.lastOffset(); first++) {
          counts.put(first, range.deliveryCount());
          expected.put(first, GAP);
        }
      }
      List<ByteBuffer> batches = new ArrayList<>();
      long next = 0;
      for (long limit = dice.nextInt(40, 80); next < limit; ) {
        next = addBatch(batches, next + dice.nextInt(2));
      }
      boolean lost = dice.nextBoolean();
      expected.replaceAll((offset, type) -> lost && offset > lastStored ? RELEASE : type);
      link.deal(PARTITION, ranges, batches, lost ? Step.LOST : Step.END);

      work();

      assertThat(answers()).as("seed %d", seed).isEqualTo(expected);
      assertThat(link.delivery()).isNull();
    }

    private long addBatch(List<ByteBuffer> batches, long base) {
      Compression codec = dice.nextBoolean() ? Compression.NONE : Compression.gzip().build();
      var builder =
          MemoryRecords.builder(ByteBuffer.allocate(1024), codec, TimestampType.CREATE_TIME, base);
      boolean corrupt = dice.nextInt(8) == 0;
      long firstOpen = lastStored + 1;
      long offset = base;
      for (int left = dice.nextInt(1, 10); left > 0; left--, offset += dice.nextInt(1, 3)) {
        String value =
            List.of("poison", "error " + offset, "job", "job", "job").get(dice.nextInt(5));
        builder.appendWithOffset(offset, 1, null, value.getBytes(UTF_8));
        expected.replace(offset, value.equals("poison") ? RELEASE : ACCEPT);
        lastStored = offset;
      }
      ByteBuffer batch = builder.build().buffer();
      if (corrupt) {
        batch.put(batch.limit() - 1, (byte) ~batch.get(batch.limit() - 1));
        LongStream.rangeClosed(firstOpen, lastStored).forEach(at -> expected.replace(at, REJECT));
      }
      if (dice.nextInt(4) == 0) {
        batches.add(ByteBuffer.allocate(0));
      }
      batches.add(batch);
      return lastStored + 1;
    }

    private void work() {
      boolean strict = dice.nextBoolean();
      int maxRecords = dice.nextInt(1, 20);
      var reader =
          new DeliveryReader<>(new Decoder<>(new StringDeserializer(), this::read), strict);
      reader.open(new WorkSession(link, new Traffic(new Sampling(0, 1, 1)).peer(1), 1, _ -> {}));
      while (reader.session() != null) {
        if (reader.hasFault()) {
          KafkaException fault = reader.takeFault();
          assertThat(fault)
              .isInstanceOfAny(RecordDeserializationException.class, CorruptRecordException.class);
        } else {
          try {
            reader.read(maxRecords);
          } catch (NoClassDefFoundError e) {
            assertThat(e).hasMessage("Schema");
          }
        }
        Lot<String, String> lot = reader.takeLot();
        if (lot != null) {
          assertThat(lot.records()).hasSizeLessThanOrEqualTo(strict ? maxRecords : maxRecords + 8);
          hand.add(lot);
          answer(hand.show(_ -> {}));
        }
      }
    }

    private String read(String topic, byte[] bytes) {
      String text = new String(bytes, UTF_8);
      if (text.equals("poison")) {
        throw new IllegalArgumentException(topic);
      } else if (text.startsWith("error") && erredOnce.add(Long.valueOf(text.substring(6)))) {
        throw new NoClassDefFoundError("Schema");
      }
      return text;
    }

    private void answer(ConsumerRecords<String, String> shown) {
      List<ConsumerRecord<String, String>> records = new ArrayList<>();
      if (shown != null) {
        shown.forEach(records::add);
      }
      Collections.shuffle(records, dice);
      for (ConsumerRecord<String, String> record : records) {
        assertThat(hand.isAnswered()).isFalse();
        assertThat(record.deliveryCount()).contains(counts.get(record.offset()));
        byte type = (byte) dice.nextInt(ACCEPT, REJECT + 1);
        assertThat(expected.put(record.offset(), type)).isEqualTo(ACCEPT);
        hand.answer(record, type);
        if (dice.nextInt(3) == 0) {
          checkOffsets(hand.send(null));
        }
      }
      assertThat(hand.isAnswered()).isTrue();
      checkOffsets(hand.send(null));
    }

    private static void checkOffsets(List<Answer> answers) {
      for (Answer answer : answers) {
        List<Long> offsets =
            answer.acknowledgement().runs().stream().flatMap(run -> offsets(run).stream()).toList();
        assertThat(offsets).isSorted();
        assertThat(answer.offsets())
            .containsExactlyElementsOf(offsets)
            .isEqualTo(Set.copyOf(offsets));
      }
    }

    private Map<Long, Byte> answers() {
      Map<Long, Byte> answers = new TreeMap<>();
      for (Acknowledgement acknowledgement : link.acknowledged) {
        for (Run run : acknowledgement.runs()) {
          offsets(run).forEach(offset -> assertThat(answers.put(offset, run.type())).isNull());
        }
      }
      return answers;
    }

    private static List<Long> offsets(Run run) {
      return LongStream.rangeClosed(run.firstOffset(), run.lastOffset()).boxed().toList();
    }
  }
}
