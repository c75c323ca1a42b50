package io.penstock.broker.network;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.MessageSizeAccumulator;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.protocol.Writable;
import org.apache.kafka.common.record.internal.BaseRecords;

/** An encoded response: one buffer, with slices of files to be sent at positions within it. */
final class Reply implements Writable {
  // Below this, a copy costs less than the two extra system calls and packets of sendfile.
  private static final int MAX_COPIED_SLICE_BYTES = 16 << 10;
  private static final int MAX_COPIED_BYTES = 256 << 10;

  private record Splice(int position, Object message) {}

  private final ByteBuf buffer;
  private final boolean encrypted;
  private final List<Splice> splices = new ArrayList<>(0);
  private int copiedBytes;

  private Reply(ByteBuf buffer, boolean encrypted) {
    this.buffer = buffer;
    this.encrypted = encrypted;
  }

  /** A frame around a Kafka response. Its slices must stay unreleased until it has been sent. */
  static Reply of(
      ByteBufAllocator allocator, boolean encrypted, ParsedRequest request, ApiMessage body) {
    short version = request.replyVersion();
    short headerVersion = request.key().responseHeaderVersion(version);
    var header = new ResponseHeaderData().setCorrelationId(request.correlationId());
    var cache = new ObjectSerializationCache();
    var size = new MessageSizeAccumulator();
    header.addSize(size, cache, headerVersion);
    body.addSize(size, cache, version);
    int copiedGuess = Math.min(size.totalSize() - size.sizeExcludingZeroCopy(), 2048);
    ByteBuf buffer =
        allocator.directBuffer(Integer.BYTES + size.sizeExcludingZeroCopy() + copiedGuess);
    Reply reply = new Reply(buffer, encrypted);
    try {
      buffer.writeInt(size.totalSize());
      header.write(reply, cache, headerVersion);
      body.write(reply, cache, version);
      return reply;
    } catch (RuntimeException e) {
      buffer.release();
      throw e;
    }
  }

  /** A frame around bytes that are already encoded. */
  static Reply of(ByteBufAllocator allocator, ByteBuffer... parts) {
    int sizeBytes = 0;
    for (ByteBuffer part : parts) {
      sizeBytes += part.remaining();
    }
    Reply reply = new Reply(allocator.directBuffer(Integer.BYTES + sizeBytes), false);
    reply.writeInt(sizeBytes);
    for (ByteBuffer part : parts) {
      reply.writeByteBuffer(part);
    }
    return reply;
  }

  /** Releases the files that a response refers to. */
  static void releaseSlices(ApiMessage body) {
    if (body instanceof FetchResponseData fetch) {
      for (var topic : fetch.responses()) {
        for (var partition : topic.partitions()) {
          if (partition.records() instanceof FileSlice slice) {
            slice.release();
          }
        }
      }
    } else if (body instanceof ShareFetchResponseData fetch) {
      for (var topic : fetch.responses()) {
        for (var partition : topic.partitions()) {
          if (partition.records() instanceof FileSlice slice) {
            slice.release();
          }
        }
      }
    }
  }

  int memoryBytes() {
    return buffer.capacity();
  }

  /** Writes without flushing. The future completes when nothing more will be read from files. */
  ChannelFuture writeTo(Channel channel) {
    for (Splice splice : splices) {
      channel
          .write(buffer.readRetainedSlice(splice.position() - buffer.readerIndex()))
          .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
      channel.write(splice.message()).addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
    }
    return channel.write(buffer).addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
  }

  @Override
  public void writeRecords(BaseRecords records) {
    if (!(records instanceof FileSlice slice)) {
      Writable.super.writeRecords(records);
      return;
    }
    int sizeBytes = slice.sizeInBytes();
    try {
      if (sizeBytes <= MAX_COPIED_SLICE_BYTES && copiedBytes + sizeBytes <= MAX_COPIED_BYTES) {
        copiedBytes += sizeBytes;
        slice.copyTo(buffer);
      } else {
        splices.add(new Splice(buffer.writerIndex(), slice.toMessage(encrypted)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void writeByte(byte value) {
    buffer.writeByte(value);
  }

  @Override
  public void writeShort(short value) {
    buffer.writeShort(value);
  }

  @Override
  public void writeInt(int value) {
    buffer.writeInt(value);
  }

  @Override
  public void writeLong(long value) {
    buffer.writeLong(value);
  }

  @Override
  public void writeDouble(double value) {
    buffer.writeDouble(value);
  }

  @Override
  public void writeByteArray(byte[] bytes) {
    buffer.writeBytes(bytes);
  }

  @Override
  public void writeByteBuffer(ByteBuffer bytes) {
    buffer.writeBytes(bytes.duplicate());
  }

  @Override
  public void writeUnsignedVarint(int value) {
    writeBase128(Integer.toUnsignedLong(value));
  }

  @Override
  public void writeVarint(int value) {
    writeUnsignedVarint((value << 1) ^ (value >> 31));
  }

  @Override
  public void writeVarlong(long value) {
    writeBase128((value << 1) ^ (value >> 63));
  }

  private void writeBase128(long value) {
    long rest = value;
    for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
      buffer.writeByte((int) (rest & 0x7F) | 0x80);
    }
    buffer.writeByte((int) rest);
  }
}
