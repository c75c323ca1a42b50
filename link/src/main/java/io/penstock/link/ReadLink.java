package io.penstock.link;

/** Carries the batches of any number of partitions from one broker. */
public interface ReadLink extends Link {
  /**
   * Starts reading a partition, which has no other open feed on this link. Returns at once: the
   * feed is empty until the broker has answered, and reports a refusal from {@link Feed#next}.
   *
   * @param onNews lets the user leave quiet feeds alone. Once {@link Feed#next} has returned false,
   *     and before its first call, the feed needs no call until this has run: it may then have a
   *     batch, a failure, or another watermark or log start. It also runs when a paused feed's
   *     {@link Feed#fetchedBytes} grow. It runs inside {@link #poll}, may be spurious, and only
   *     takes note.
   */
  Feed open(FeedRequest request, Runnable onNews);

  /**
   * Does the work that all feeds share, such as reading status or sending a fetch, and tells the
   * feeds that have news. It leaves every feed's current batch valid.
   */
  void poll();

  /**
   * {@inheritDoc}
   *
   * <p>Only feeds whose last {@link Feed#next} returned false, or that have had none, count: a feed
   * that its user has stopped draining never keeps that user awake. A {@link PagedParker} may be
   * paged instead of run, so its user must sleep in {@link PagedParker#park}.
   */
  @Override
  boolean armWakeup(Runnable wakeup);
}
