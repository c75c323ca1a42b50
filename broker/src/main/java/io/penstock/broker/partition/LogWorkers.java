package io.penstock.broker.partition;

import io.penstock.broker.thread.Runner;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.kafka.common.Uuid;

/**
 * The threads that create, recover and delete logs. One replica's jobs run one at a time and in
 * order. Topics take turns, so a small one does not wait for thousands of another's partitions. The
 * metadata bounds the queues: a replica adds one job to open its log, and one to dispose of it.
 */
final class LogWorkers implements AutoCloseable {
  /** While there is more to do, so many jobs share one run of {@link #record}. */
  private static final int JOBS_PER_RECORD = 256;

  /** A topic that has unfinished jobs. */
  private static final class Backlog {
    /** By partition. The first of each queue is running, or its partition is in {@link #ready}. */
    final Map<Integer, Queue<Runnable>> jobs = new HashMap<>();

    final Queue<ReplicaKey> ready = new ArrayDeque<>();
    final CompletableFuture<Void> done = new CompletableFuture<>();
  }

  private final ExecutorService threads;
  private final Runnable record;

  // Guarded by this.
  private final Map<Uuid, Backlog> backlogs = new HashMap<>();
  private final Queue<Backlog> turns = new ArrayDeque<>();

  /** For each topic, what its last jobs complete. It stays until they have been recorded. */
  private final Map<Uuid, CompletableFuture<Void>> outstanding = new HashMap<>();

  private final List<Backlog> unrecorded = new ArrayList<>();
  private int unrecordedJobs;

  /** {@code record} makes the jobs so far durable, and runs before their topic counts as done. */
  LogWorkers(int count, Runnable record) {
    this.record = record;
    threads =
        Executors.newFixedThreadPool(
            count, Thread.ofPlatform().name("penstock-logs-", 0).daemon().factory());
  }

  /** Does not block. */
  synchronized void submit(ReplicaKey key, Runnable job) {
    Backlog backlog = backlogs.computeIfAbsent(key.topicId(), this::newBacklog);
    Queue<Runnable> jobs = backlog.jobs.computeIfAbsent(key.index(), _ -> new ArrayDeque<>(2));
    jobs.add(job);
    if (jobs.size() == 1) {
      offer(backlog, key);
    }
  }

  /** Completes once the topic has no jobs left. */
  synchronized CompletableFuture<Void> whenDone(Uuid topicId) {
    CompletableFuture<Void> done = outstanding.get(topicId);
    return done == null ? CompletableFuture.completedFuture(null) : done.copy();
  }

  /** Waits for the topics that have jobs now. */
  void await() {
    List<CompletableFuture<Void>> present;
    synchronized (this) {
      present = List.copyOf(outstanding.values());
    }
    present.forEach(CompletableFuture::join);
  }

  /** Finishes every job. None may be submitted from now on. */
  @Override
  public void close() {
    await();
    threads.close();
  }

  private Backlog newBacklog(Uuid topicId) {
    Backlog backlog = new Backlog();
    outstanding.put(topicId, backlog.done);
    var _ =
        backlog.done.thenRun(
            () -> {
              synchronized (this) {
                outstanding.remove(topicId, backlog.done);
              }
            });
    return backlog;
  }

  private synchronized void offer(Backlog backlog, ReplicaKey key) {
    if (backlog.ready.isEmpty()) {
      turns.add(backlog);
    }
    backlog.ready.add(key);
    threads.execute(this::takeTurn);
  }

  private void takeTurn() {
    Backlog backlog;
    ReplicaKey key;
    Runnable job;
    synchronized (this) {
      backlog = turns.remove();
      key = backlog.ready.remove();
      if (!backlog.ready.isEmpty()) {
        turns.add(backlog);
      }
      job = Objects.requireNonNull(backlog.jobs.get(key.index())).element();
    }
    run(job);
    finish(backlog, key)
        .ifPresent(
            finished -> {
              run(record);
              finished.forEach(topic -> topic.done.complete(null));
            });
  }

  /** If it is time to record the jobs so far, returns the topics that are then done. */
  private synchronized Optional<List<Backlog>> finish(Backlog backlog, ReplicaKey key) {
    Queue<Runnable> jobs = Objects.requireNonNull(backlog.jobs.get(key.index()));
    jobs.remove();
    if (jobs.isEmpty()) {
      backlog.jobs.remove(key.index());
    } else {
      offer(backlog, key);
    }
    if (backlog.jobs.isEmpty()) {
      backlogs.remove(key.topicId());
      unrecorded.add(backlog);
    }
    if (++unrecordedJobs < JOBS_PER_RECORD && (!turns.isEmpty() || unrecorded.isEmpty())) {
      return Optional.empty();
    }
    List<Backlog> finished = List.copyOf(unrecorded);
    unrecorded.clear();
    unrecordedJobs = 0;
    return Optional.of(finished);
  }

  private static void run(Runnable job) {
    Runner.attempt(job, Runner.logFailureOf("a log worker"));
  }
}
