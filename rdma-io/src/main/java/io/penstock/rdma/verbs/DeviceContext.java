package io.penstock.rdma.verbs;

import io.penstock.rdma.Ledger.Item;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.linux.Struct;
import java.util.List;

/**
 * An open device: libibverbs' calls, with no policy. Handles are C pointers. A method that returns
 * no error number throws {@link TransportException} when it fails.
 */
interface DeviceContext {
  /** The kinds of object that a context makes. */
  enum Kind {
    DOMAIN(Item.DOMAINS),
    CHANNEL(Item.COMPLETION_CHANNELS),
    COMPLETION_QUEUE(Item.COMPLETION_QUEUES),
    REGION(Item.REGIONS),
    QUEUE_PAIR(Item.QUEUE_PAIRS);

    final Item item;

    Kind(Item item) {
      this.item = item;
    }
  }

  /** One for each InfiniBand or RoCE v2 GID of an active port. */
  List<Port> ports();

  /** An {@code enum ibv_transport_type}. */
  int transportType();

  /** An entry of a port's table of partition keys, or -1 past its end. */
  int partitionKey(int port, int index);

  long createDomain();

  long createChannel();

  long createCompletionQueue(long channel, int entries);

  /** Makes a reliable-connected queue pair that reports the completion of every request. */
  long createQueuePair(long domain, long completionQueue, int sendSlots, int receiveSlots);

  long register(long domain, long address, long length, int accessFlags);

  /** Returns an error number, or 0. After an error the handle is still valid. */
  int destroy(Kind kind, long handle);

  int queuePairNumber(long queuePair);

  int localKey(long region);

  int remoteKey(long region);

  /** Applies a {@code struct ibv_qp_attr}. Returns an error number, or 0. */
  int modifyQueuePair(long queuePair, Struct attributes, int mask);

  /** Posts a chain of {@code struct ibv_send_wr}. Returns an error number, or 0. */
  int postSend(long queuePair, Struct requests);

  /** Posts a {@code struct ibv_recv_wr}. Returns an error number, or 0. */
  int postReceive(long queuePair, Struct request);

  /** Fills an array of {@code struct ibv_wc}. Returns how many, or a negative number. */
  int poll(long completionQueue, Struct completions);

  /** Asks for an event at the next completion. Returns an error number, or 0. */
  int arm(long completionQueue);

  int channelDescriptor(long channel);

  /** Waits until a channel has an event. It may return early. */
  void awaitEvent(long channel, int timeoutMs);

  /** Takes and acknowledges an event without waiting. Returns its completion queue, or 0. */
  long takeEvent(long channel);

  int asyncDescriptor();

  /** Takes and acknowledges an asynchronous event without waiting. Returns its type, or -1. */
  int takeAsyncEvent();

  void close();
}
