package io.penstock.broker.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.protocol.ApiKeys;

class FramingPropertiesTest {
  private static final List<ApiKeys> KEYS =
      Arrays.stream(ApiKeys.values()).filter(ApiKeys::hasValidVersion).toList();
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  private static final byte[][] FALSE_COUNTS = {
    {0x7F, -1, -1, -1},
    {0x7F, -1},
    {-1, -1, -1, -1, 0x07},
    {-1, -1, -1, -1, 0x0F},
    {-1, -1, 0x3F},
    {-128, 0, 0, 0}
  };

  @Property(seed = "1", tries = 200)
  void framesSurviveAnyCutting(
      @ForAll @Size(max = 8) List<@IntRange(max = 40_000) Integer> sizes, @ForAll long seed) {
    Random random = new Random(seed);
    List<byte[]> sent = new ArrayList<>();
    var stream = Unpooled.buffer();
    for (int size : sizes) {
      sent.add(new byte[size]);
      random.nextBytes(sent.getLast());
      stream.writeInt(size).writeBytes(sent.getLast());
    }
    var budget = new MemoryBudget(1 << 20);
    var assembler = new FrameAssembler(UnpooledByteBufAllocator.DEFAULT, budget.open(_ -> {}));
    List<byte[]> received = new ArrayList<>();

    while (stream.isReadable()) {
      int count = Math.min(stream.readableBytes(), 1 + random.nextInt(1 << random.nextInt(16)));
      var lent = random.nextBoolean() ? assembler.lendSpace() : null;
      var target = lent == null ? Unpooled.buffer(count) : lent;
      assembler.add(target.writeBytes(stream, Math.min(count, target.writableBytes())));
      for (RequestFrame frame = assembler.poll(1 << 20, true);
          frame != null;
          frame = assembler.poll(1 << 20, true)) {
        received.add(ByteBufUtil.getBytes(frame.bytes()));
        frame.release();
      }
    }

    assertThat(received).containsExactlyElementsOf(sent);
    assertThat(budget.usedBytes()).isZero();
  }

  @Property(seed = "2", tries = 50)
  void memoryFollowsTheBytesReceived(@ForAll @IntRange(min = 1, max = 1 << 20) int arrived) {
    var budget = new MemoryBudget(1 << 30);
    var assembler = new FrameAssembler(UnpooledByteBufAllocator.DEFAULT, budget.open(_ -> {}));

    assembler.add(Unpooled.buffer().writeInt(100 << 20).writeZero(arrived));

    assertThat(assembler.poll(100 << 20, true)).isNull();
    assertThat(budget.usedBytes()).isBetween((long) arrived, 512 + 16L * arrived);
    assembler.close();
    assertThat(budget.usedBytes()).isZero();
  }

  @Property(seed = "3", tries = 5000)
  void aDamagedRequestIsParsedOrRefusedInLittleMemory(@ForAll long seed) {
    Random random = new Random(seed);
    ApiKeys key = KEYS.get(random.nextInt(KEYS.size()));
    int version = random.nextInt(key.oldestVersion(), key.latestVersion(false) + 1);
    // Mostly small bytes, which pass as counts and so reach the nested parsers.
    byte[] bytes = new byte[random.nextInt(8, 200)];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] =
          (byte) (random.nextInt(3) > 0 ? 0 : random.nextInt(random.nextBoolean() ? 4 : 256));
    }
    byte[] count = FALSE_COUNTS[random.nextInt(FALSE_COUNTS.length)];
    System.arraycopy(count, 0, bytes, random.nextInt(bytes.length - count.length), count.length);
    ByteBuffer.wrap(bytes).putShort(key.id).putShort((short) version);

    parseOrRefuse(bytes);
    // The second run leaves out the loading of classes.
    long beforeBytes = THREADS.getCurrentThreadAllocatedBytes();
    parseOrRefuse(bytes);

    assertThat(THREADS.getCurrentThreadAllocatedBytes() - beforeBytes).isLessThan(256 << 10);
  }

  @Example
  void everyTruncationIsRefused() {
    var topic =
        new FetchRequestData.FetchTopic()
            .setTopic("t")
            .setPartitions(List.of(new FetchRequestData.FetchPartition()));
    for (short version : ApiKeys.FETCH.allVersions()) {
      byte[] whole =
          WireClient.encode(new FetchRequestData().setTopics(List.of(topic)), version, 1);
      assertThat(ParsedRequest.parse(ByteBuffer.wrap(whole)).version()).isEqualTo(version);
      for (int length = 0; length < whole.length; length++) {
        ByteBuffer cut = ByteBuffer.wrap(whole, 0, length);
        assertThatThrownBy(() -> ParsedRequest.parse(cut))
            .isInstanceOf(InvalidRequestException.class);
      }
    }
  }

  @Example
  void aRequestOfTooManyTinyItemsIsRefused() {
    var topics =
        Collections.nCopies(
            BoundedReadable.MAX_FIELDS, new MetadataRequestData.MetadataRequestTopic());
    byte[] bytes = WireClient.encode(new MetadataRequestData().setTopics(topics), 1, 1);

    assertThatThrownBy(() -> ParsedRequest.parse(ByteBuffer.wrap(bytes)))
        .hasMessageContaining("fields");
  }

  private static void parseOrRefuse(byte[] bytes) {
    try {
      assertThat(ParsedRequest.parse(ByteBuffer.wrap(bytes)).message()).isNotNull();
    } catch (InvalidRequestException refused) {
      assertThat(refused.getMessage()).isNotBlank();
    }
  }
}
