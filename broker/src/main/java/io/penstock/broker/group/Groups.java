package io.penstock.broker.group;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The live groups of one partition of the offsets topic. */
final class Groups {
  private final Map<String, Group> byId = new HashMap<>();
  private final Timers timers;
  private final BooleanSupplier hasRoom;

  /** The limit on groups is the broker's, so {@code hasRoom} looks beyond this partition. */
  Groups(Timers timers, BooleanSupplier hasRoom) {
    this.timers = timers;
    this.hasRoom = hasRoom;
  }

  Collection<Group> all() {
    return byId.values();
  }

  @Nullable Group find(String groupId) {
    return byId.get(groupId);
  }

  Group get(String groupId, Errors ifAbsent) {
    Group group = byId.get(groupId);
    if (group == null) {
      throw ifAbsent.exception();
    }
    return group;
  }

  Group getOrCreate(Step step, String groupId) {
    Group group = byId.get(groupId);
    if (group != null) {
      return group;
    }
    if (!GroupRecordFormat.fits(groupId)) {
      throw Errors.INVALID_GROUP_ID.exception();
    }
    if (!hasRoom.getAsBoolean()) {
      throw new PolicyViolationException(
          "This broker coordinates as many groups as group.max.count allows. Delete unused groups, or raise it.");
    }
    group = new Group(groupId, timers);
    group.changedAtMs = step.wallMs;
    put(group);
    return group;
  }

  void put(Group group) {
    byId.put(group.id, group);
  }

  void remove(String groupId) {
    Group group = byId.remove(groupId);
    if (group != null) {
      group.promisedIds.values().forEach(Timers.Timer::cancel);
    }
  }
}
