package io.penstock.rdma.verbs;

import io.penstock.rdma.Access;
import io.penstock.rdma.SharedMemory;
import io.penstock.rdma.linux.MemoryFile;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * The registered memory of an endpoint's outlets and mirrors. A card may still reach a block after
 * its user is done, and would break the connection if it were gone. Under the endpoint's lock.
 */
final class LocalBlocks {
  record Block(SharedMemory memory, Pinned pinned) {}

  private final Inventory inventory;
  private final Inventory.Entry domain;
  private final Set<Block> blocks = new HashSet<>();
  private final Map<Block, BooleanSupplier> retired = new HashMap<>();
  private final Lock lock;
  private final Condition pinEnded;
  private int pinning;

  LocalBlocks(Inventory inventory, Inventory.Entry domain, Lock lock) {
    this.lock = lock;
    pinEnded = lock.newCondition();
    this.inventory = inventory;
    this.domain = domain;
  }

  /** Lets go of the lock, which the caller holds once, while the memory is being locked. */
  Block allocate(String name, int bytes, int accessFlags) {
    sweep();
    Supplier<Block> adoption;
    pinning++;
    lock.unlock();
    try {
      adoption = pin(name, bytes, accessFlags);
    } finally {
      lock.lock();
      pinning--;
      pinEnded.signalAll();
    }
    Block block = adoption.get();
    blocks.add(block);
    return block;
  }

  private Supplier<Block> pin(String name, int bytes, int accessFlags) {
    MemoryFile memory = MemoryFile.allocate(name, bytes, Access.READ_WRITE);
    try {
      MemoryFile.Hold hold = memory.hold();
      long handle = inventory.pin(domain, hold.mapping(), accessFlags, hold::close);
      return () -> new Block(memory, inventory.adopt(domain, handle, hold.mapping(), hold::close));
    } catch (RuntimeException e) {
      memory.close();
      throw e;
    }
  }

  /** Waits for the registrations that are inside the device, which the domain must outlast. */
  void awaitPins() {
    while (pinning > 0) {
      pinEnded.awaitUninterruptibly();
    }
  }

  /** Frees a block once the card is done with it: now, at a later {@link #sweep}, or at the end. */
  void retire(Block block, BooleanSupplier isUnreached) {
    if (blocks.contains(block)) {
      retired.put(block, isUnreached);
      sweep();
    }
  }

  void sweep() {
    for (Map.Entry<Block, BooleanSupplier> waiting : Map.copyOf(retired).entrySet()) {
      if (waiting.getValue().getAsBoolean()) {
        free(waiting.getKey());
      }
    }
  }

  /** For when the queue pair has gone. */
  void freeAll() {
    List.copyOf(blocks).forEach(this::free);
  }

  private void free(Block block) {
    blocks.remove(block);
    retired.remove(block);
    inventory.release(block.pinned().entry());
    block.memory().close();
  }
}
