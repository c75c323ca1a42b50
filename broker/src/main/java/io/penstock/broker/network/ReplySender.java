package io.penstock.broker.network;

import io.netty.channel.Channel;
import java.nio.ByteBuffer;
import org.apache.kafka.common.protocol.ApiMessage;

/** Writes one connection's replies, and knows how many the socket has yet to take. */
final class ReplySender {
  private final ClientConnection connection;
  private final Channel channel;
  private final MemoryBudget.Account account;
  private final Runnable onSent;
  private int unsent;
  private boolean needsFlush;

  ReplySender(ClientConnection connection, MemoryBudget.Account account, Runnable onSent) {
    this.connection = connection;
    this.channel = connection.channel();
    this.account = account;
    this.onSent = onSent;
  }

  int unsent() {
    return unsent;
  }

  /** Queues a Kafka response, and releases its files whatever happens. */
  void write(ParsedRequest request, ApiMessage body) {
    Reply reply;
    try {
      reply = Reply.of(channel.alloc(), connection.isEncrypted(), request, body);
    } catch (RuntimeException | OutOfMemoryError e) {
      Reply.releaseSlices(body);
      throw e;
    }
    write(reply, () -> Reply.releaseSlices(body));
  }

  /** Queues one frame of bytes. */
  void write(ByteBuffer... parts) {
    write(Reply.of(channel.alloc(), parts), () -> {});
  }

  private void write(Reply reply, Runnable release) {
    int memoryBytes = reply.memoryBytes();
    account.charge(memoryBytes);
    unsent++;
    needsFlush = true;
    reply
        .writeTo(channel)
        .addListener(
            _ -> {
              release.run();
              account.refund(memoryBytes);
              unsent--;
              onSent.run();
            });
  }

  void flush() {
    if (needsFlush) {
      needsFlush = false;
      channel.flush();
    }
  }
}
