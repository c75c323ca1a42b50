package io.penstock.link.onesided;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.penstock.link.Acknowledgement;
import io.penstock.link.Delivery;
import io.penstock.link.ShareLink;
import io.penstock.link.Transport;
import io.penstock.protocol.control.PassedOver;
import io.penstock.rdma.TransportException;
import java.util.List;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.errors.NetworkException;
import org.jspecify.annotations.Nullable;

/**
 * Takes and answers for records through desks in the broker's memory.
 *
 * <p>The broker keeps no clock for an ask. When its time is up it ends here, but stands at the desk
 * a little longer, so that an idle worker which asks again sends nothing. The network thread
 * withdraws it if the worker has gone away to other things.
 */
final class OneSidedShareLink implements ShareLink {
  /** How long an ask outlasts its time. One that was for less is withdrawn at once. */
  private static final long LINGER_NS = MILLISECONDS.toNanos(100);

  /** How soon orders that found no room are tried again, if the worker does not call. */
  private static final long RETRY_NS = MILLISECONDS.toNanos(2);

  private final LinkSession session;
  private final Requests requests;
  private final Desks desks;
  private final Places places;
  private final boolean strictLimit;

  private boolean asking;

  /** Whether the ask has been dealt for or withdrawn, so that only its last notices are to come. */
  private boolean ending;

  private int askedRecords;
  private long askEndsNs;
  private long withdrawalNs;

  private boolean hasAlarm;
  private long alarmNs;

  OneSidedShareLink(LinkSession session, Worker worker) {
    this.session = session;
    strictLimit = worker.strictLimit();
    requests = new Requests(session.control());
    desks = new Desks(session, requests, worker);
    places = new Places(session, requests, desks, strictLimit);
    session.whenFree(session.control().heartbeatIntervalMs(), this::tidyUp);
  }

  @Override
  public Transport transport() {
    return session.transport();
  }

  @Override
  public void explain(List<PassedOver> faster) {
    session.explain(faster);
  }

  @Override
  public void assign(List<TopicIdPartition> partitions) {
    queue(
        () -> {
          places.assign(partitions);
          if (asking && !ending) {
            desks.ask(askedRecords);
          }
        });
  }

  @Override
  public void ask(int maxRecords, int maxWaitMs) {
    queue(
        () -> {
          long waitNs = MILLISECONDS.toNanos(maxWaitMs);
          asking = true;
          ending = places.isDoomed();
          askedRecords = maxRecords;
          askEndsNs = System.nanoTime() + waitNs;
          withdrawalNs = waitNs < LINGER_NS ? askEndsNs : askEndsNs + LINGER_NS;
          if (!ending) {
            places.expect(maxRecords);
            desks.ask(maxRecords);
            setAlarm(askEndsNs);
          }
        });
  }

  @Override
  public boolean isAsking() {
    return asking;
  }

  @Override
  public @Nullable Delivery delivery() {
    // Another desk may be dealing too, and the surplus must go back before the worker gets busy.
    return strictLimit && asking && ending ? null : places.delivery();
  }

  @Override
  public void acknowledge(Acknowledgement acknowledgement) {
    queue(() -> places.acknowledge(acknowledgement));
  }

  @Override
  public void flush() {
    session.enter();
    try {
      sendOrders();
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  @Override
  public void poll(Listener listener) {
    session.enter();
    try {
      requests.dispatchReplies();
      ending |= desks.takeNotices(places);
      places.copyDeals();
      places.report(listener);
      if (places.isDoomed()) {
        failOnceHandedBack();
      } else if (asking) {
        followAsk();
      }
      sendOrders();
      // The memory of a frozen broker says nothing new, just as that of an idle one does.
      if (session.control().isOverdue()) {
        throw session.fail(new NetworkException("The broker has stopped answering heartbeats"));
      }
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  @Override
  public int lockTimeoutMs() {
    return places.lockTimeoutMs();
  }

  @Override
  public boolean finish() {
    session.enter();
    try {
      return handBack();
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  @Override
  public boolean armWakeup(Runnable wakeup) {
    session.control().onWake(wakeup);
    if (!session.tryEnter()) {
      return false;
    }
    try {
      if (requests.hasReplies()
          || desks.hasNotice()
          || session.control().isOverdue()
          || (asking && !ending && System.nanoTime() - askEndsNs >= 0)) {
        return false;
      }
      sendOrders();
      session.control().await(desks.seen());
      return true;
    } catch (TransportException e) {
      throw session.broken(e);
    } finally {
      session.leave();
    }
  }

  @Override
  public void close() {
    session.close();
  }

  /** For a step that only queues orders. If the link has failed, its next poll says so. */
  private void queue(Runnable step) {
    if (session.tryEnter()) {
      try {
        step.run();
      } finally {
        session.leave();
      }
    }
  }

  private void followAsk() {
    if (!ending && System.nanoTime() - askEndsNs >= 0) {
      if (withdrawalNs != askEndsNs) {
        asking = false;
        return;
      }
      withdraw();
    }
    asking = !ending || desks.hasOpenAsk() || places.isCopying();
  }

  private void withdraw() {
    ending = true;
    desks.withdraw();
  }

  /** Returns what the application has not seen, and says whether the broker has it all back. */
  private boolean handBack() {
    withdraw();
    places.handBackUnseen();
    sendOrders();
    return !desks.hasOpenAsk() && places.isConfirmed();
  }

  /** Locks that end with a session count as deliveries, and a few of those give a record up. */
  private void failOnceHandedBack() {
    KafkaException doom = places.doom();
    if (doom != null && handBack()) {
      throw session.fail(doom);
    }
  }

  private void sendOrders() {
    if (!desks.flush()) {
      setAlarm(System.nanoTime() + RETRY_NS);
    }
  }

  /** A busy worker's asks find an earlier alarm set, and so cost no other thread anything. */
  private void setAlarm(long timeNs) {
    if (!hasAlarm || timeNs - alarmNs < 0) {
      hasAlarm = true;
      alarmNs = timeNs;
      long delayMs = NANOSECONDS.toMillis(timeNs - System.nanoTime()) + 1;
      session.whenFree(delayMs, () -> onAlarm(timeNs));
    }
  }

  /** Network thread. */
  private void onAlarm(long setForNs) {
    if (!hasAlarm || setForNs != alarmNs) {
      return;
    }
    hasAlarm = false;
    long nowNs = System.nanoTime();
    if (!ending && nowNs - askEndsNs < 0) {
      setAlarm(askEndsNs);
    } else if (!ending) {
      if (nowNs - withdrawalNs < 0) {
        setAlarm(withdrawalNs);
      } else {
        withdraw();
      }
      session.control().wake();
    }
    sendOrders();
  }

  /** Network thread. A window on deleted records must be back within the heartbeat timeout. */
  private void tidyUp() {
    places.dropIdleWindows();
    desks.requireProgress();
    session.whenFree(session.control().heartbeatIntervalMs(), this::tidyUp);
  }
}
