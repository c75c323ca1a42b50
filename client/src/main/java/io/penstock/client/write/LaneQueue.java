package io.penstock.client.write;

import org.jspecify.annotations.Nullable;

/**
 * Lanes that wait for the same thing, in order. Any can leave at once, and nothing is allocated.
 */
final class LaneQueue {
  /** A lane's place in at most one queue. */
  static final class Place {
    private final Lane lane;
    private @Nullable LaneQueue queue;
    private @Nullable Place previous;
    private @Nullable Place next;
    private long dueNs;

    Place(Lane lane) {
      this.lane = lane;
    }

    boolean isIn(LaneQueue candidate) {
      return queue == candidate;
    }

    void leave() {
      if (queue != null) {
        queue.link(previous, next);
        queue.size--;
        queue = null;
        previous = null;
        next = null;
      }
    }
  }

  private @Nullable Place first;
  private @Nullable Place last;
  private int size;

  int size() {
    return size;
  }

  /** Moves a place to the end, unless it is in this queue already. */
  void join(Place place) {
    if (!place.isIn(this)) {
      enter(place);
      link(last, place);
      link(place, null);
    }
  }

  /** Moves a place to the end. All in one queue wait equally long, which keeps it sorted. */
  void joinUntil(Place place, long dueNs) {
    place.leave();
    place.dueNs = dueNs;
    join(place);
  }

  void joinFirst(Place place) {
    enter(place);
    link(place, first);
    link(null, place);
  }

  @Nullable Lane poll() {
    Place place = first;
    if (place == null) {
      return null;
    }
    place.leave();
    return place.lane;
  }

  @Nullable Lane pollDue(long nowNs) {
    return untilDueNs(nowNs) <= 0 ? poll() : null;
  }

  long untilDueNs(long nowNs) {
    return first == null ? Long.MAX_VALUE : first.dueNs - nowNs;
  }

  private void enter(Place place) {
    place.leave();
    place.queue = this;
    size++;
  }

  /** Makes two places neighbours. A null stands for that end of the queue. */
  private void link(@Nullable Place before, @Nullable Place after) {
    if (before == null) {
      first = after;
    } else {
      before.next = after;
    }
    if (after == null) {
      last = before;
    } else {
      after.previous = before;
    }
  }
}
