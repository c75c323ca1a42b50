package io.penstock.rdma.verbs;

import io.penstock.rdma.MirrorSource;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The traffic of a host's queue pair, for all the threads that share it. It has one stream of
 * completions, so whoever looks takes them all, and passes on those that are for others.
 *
 * <p>The completion queue is armed while no {@link Line} is being polled. Arming it and then
 * looking once more loses no wake-up, so a peer need not know whether the host sleeps.
 *
 * <p>Nothing under the lock waits. After {@link #stop} the queue pair is the host thread's alone.
 */
final class Switchboard {
  /** How many doorbells a peer may have unheard, and also its {@link RunCredits}. */
  static final int CREDITS = 32;

  static final int RECEIVES = 2 * CREDITS;

  /** The peer's mailbox, and after it the slots of the pushes: enough for a {@link PathProbe}. */
  static final int MEMORY_BYTES = VerbsAnswer.MAILBOX_BYTES + Pushes.SLOTS * Pushes.SLOT_BYTES;

  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final ReentrantLock lock = new ReentrantLock();
  private final QueuePair queuePair;
  private final ByteBuffer memory;
  private final Pushes pushes;
  private final Runnable onDoorbell;
  private final Consumer<TransportException> onFailure;
  private final IntConsumer onImmediate = this::onImmediate;
  private final @Nullable Line[] lines = new Line[Immediate.MAX_INTAKE + 1];
  private final List<Line> moved = new ArrayList<>();
  private int lastLine;
  private int polledLines;
  private int received;
  private long doorbellsReceived;
  private long doorbellsHeard;
  private boolean stopped;

  /** The two callbacks run on any thread, and must not block. */
  Switchboard(
      QueuePair queuePair,
      Pinned pinned,
      ByteBuffer memory,
      Runnable onDoorbell,
      Consumer<TransportException> onFailure) {
    this.queuePair = queuePair;
    this.memory = memory;
    this.onDoorbell = onDoorbell;
    this.onFailure = onFailure;
    pushes = new Pushes(queuePair, pinned, memory.duplicate(), VerbsAnswer.MAILBOX_BYTES);
  }

  /** For whoever watches the completion channel. {@code takeEvent} must not wait. */
  void onEvent(BooleanSupplier takeEvent) {
    locked(
        () -> {
          if (!stopped && takeEvent.getAsBoolean()) {
            take(polledLines == 0);
          }
        });
  }

  /** Returns once no other thread will touch the queue pair or the memory again. */
  void stop() {
    locked(() -> stopped = true);
  }

  Line openLine(Runnable onPublish) {
    lock.lock();
    try {
      // In turn, so that a late completion for a closed line finds no other in its place.
      for (int tried = 0; tried < Immediate.MAX_INTAKE; tried++) {
        lastLine = lastLine % Immediate.MAX_INTAKE + 1;
        if (lines[lastLine] == null) {
          var line = new Line(lastLine, onPublish);
          lines[lastLine] = line;
          return line;
        }
      }
      throw new TransportException(
          Reason.LIMIT, "a connection may have at most " + Immediate.MAX_INTAKE + " rings");
    } finally {
      lock.unlock();
    }
  }

  MirrorSource openMirror(ByteBuffer bytes) {
    lock.lock();
    try {
      return new Source(pushes.open(bytes), bytes.capacity());
    } finally {
      lock.unlock();
    }
  }

  private void take(boolean arm) {
    if (stopped) {
      return;
    }
    try {
      if (arm) {
        queuePair.arm();
      }
      int completions = queuePair.poll(onImmediate);
      TransportException failure = queuePair.failure();
      if (failure != null) {
        throw failure;
      } else if (completions > 0) {
        passOn();
      }
    } catch (TransportException e) {
      fail(e);
    }
  }

  private void onImmediate(int immediate) {
    received++;
    Line line = lines[Immediate.intake(immediate)];
    if (immediate == Immediate.DOORBELL) {
      doorbellsReceived++;
    } else if (line != null) {
      line.received += Immediate.publishedBytes(immediate);
      moved.add(line);
    }
  }

  private void passOn() {
    // Receives first: a peer takes the news of its bytes or its doorbell for leave to send more.
    for (; received > 0; received--) {
      queuePair.postReceive();
    }
    for (int i = 0; i < moved.size(); i++) {
      moved.get(i).show();
    }
    moved.clear();
    if (doorbellsHeard < doorbellsReceived) {
      doorbellsHeard = doorbellsReceived;
      // Volatile, and before the listener runs: a peer that finds no credit does not ring, trusting
      // that the listener has yet to look at what it wrote.
      WORD.setVolatile(memory, VerbsAnswer.DOORBELLS_HEARD, doorbellsHeard);
      onDoorbell.run();
    }
    pushes.onCompleted(queuePair.takeCompletedTags());
    pushes.send();
  }

  private void push() {
    try {
      if (!stopped && !pushes.send()) {
        take(false); // Whoever would take the completions may be busy.
      }
    } catch (TransportException e) {
      fail(e);
    }
  }

  private void fail(TransportException cause) {
    stopped = true;
    onFailure.accept(cause);
  }

  private void locked(Runnable action) {
    lock.lock();
    try {
      action.run();
    } finally {
      lock.unlock();
    }
  }

  /** The count of one intake. */
  final class Line {
    private final int number;
    private final Runnable onPublish;
    private long received;
    private volatile long published;

    /** Whether its thread polls it, or has been woken to. */
    private boolean polled;

    private Line(int number, Runnable onPublish) {
      this.number = number;
      this.onPublish = onPublish;
    }

    int number() {
      return number;
    }

    long poll() {
      // Whoever has the lock may not be looking, but the caller will be back.
      if (lock.tryLock()) {
        try {
          setPolled(isOpen());
          take(false);
        } finally {
          lock.unlock();
        }
      }
      return published;
    }

    long sleep() {
      lock.lock();
      try {
        // Polled until after the look, whose finds are in the count returned. Were they a wake-up,
        // a caller that cannot take them yet would pass for polling, and the queue stay unarmed.
        setPolled(true);
        take(polledLines == 1);
        setPolled(false);
        return published;
      } finally {
        lock.unlock();
      }
    }

    void close() {
      locked(
          () -> {
            if (isOpen()) {
              lines[number] = null;
              sleep();
            }
          });
    }

    private boolean isOpen() {
      return equals(lines[number]);
    }

    private void show() {
      published = received;
      if (!polled) {
        setPolled(true);
        onPublish.run();
      }
    }

    private void setPolled(boolean now) {
      if (polled != now) {
        polled = now;
        polledLines += now ? 1 : -1;
      }
    }
  }

  private final class Source implements MirrorSource {
    private final Pushes.Mirrored mirror;
    private final int lengthBytes;

    Source(Pushes.Mirrored mirror, int lengthBytes) {
      this.mirror = mirror;
      this.lengthBytes = lengthBytes;
    }

    @Override
    public void connect(byte[] address) {
      locked(() -> mirror.connect(VerbsGrant.decode(address)));
      flush();
    }

    @Override
    public void mark(int position, int length) {
      Objects.checkFromIndexSize(position, length, lengthBytes);
      lock.lock();
      try {
        mirror.mark(position, length);
      } finally {
        lock.unlock();
      }
    }

    @Override
    public void flush() {
      lock.lock();
      try {
        push();
      } finally {
        lock.unlock();
      }
    }

    @Override
    public void close() {
      locked(mirror::close);
      flush();
    }
  }
}
