package io.penstock.rdma.verbs;

import io.penstock.rdma.Access;
import io.penstock.rdma.SharedMemory;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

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

  LocalBlocks(Inventory inventory, Inventory.Entry domain) {
    this.inventory = inventory;
    this.domain = domain;
  }

  Block allocate(String name, int bytes, int accessFlags) {
    sweep();
    SharedMemory memory = SharedMemory.allocate(name, bytes, Access.READ_WRITE);
    try {
      var block = new Block(memory, inventory.register(domain, memory, accessFlags));
      blocks.add(block);
      return block;
    } catch (RuntimeException e) {
      memory.close();
      throw e;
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
