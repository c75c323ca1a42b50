package io.penstock.broker.onesided;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.protocol.control.ControlRequest.Seen;
import io.penstock.rdma.Pager;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WatchlistTest {
  private static final int LEASE = 7;
  private static final List<Seen> FROM_THE_START = List.of(new Seen(LEASE, 0));

  private final Progress progress = new Progress();
  private final Map<Integer, Lease> leases = new HashMap<>(Map.of(LEASE, new Feed(progress)));
  private final CountingPager pager = new CountingPager();
  private long nowNs;
  private final Watchlist list = newList();

  @Test
  void aQuietLeaseIsPagedForEachChangeAndNeverAnswered() {
    var answer = list.await(FROM_THE_START, pager);

    for (int i = 1; i <= 100; i++) {
      nowNs += 10_000_000;
      progress.advanceTo(i);
      assertThat(pager.pages).isEqualTo(i);
    }
    assertThat(answer).isNotDone();
  }

  @Test
  void aChangeBeforeTheWaitIsPagedAtOnce() {
    progress.advanceTo(1);

    assertThat(list.await(FROM_THE_START, pager)).isNotDone();
    assertThat(pager.pages).isOne();
  }

  @Test
  void aBusyLeaseIsAnsweredAndThenCostsNothing() {
    var answer = list.await(FROM_THE_START, pager);

    for (int i = 1; i <= 100; i++) {
      nowNs += i < 10 ? 1000 : 10_000_000;
      progress.advanceTo(i);
    }
    assertThat(answer).isCompletedWithValue(List.of(LEASE));
    assertThat(pager.pages).isEqualTo(4);
  }

  @Test
  void aCrowdIsAnsweredRatherThanPaged() {
    var answers = Stream.generate(() -> newList().await(FROM_THE_START, pager)).limit(9).toList();

    progress.advanceTo(1);

    assertThat(answers).allMatch(answer -> answer.getNow(List.of()).equals(List.of(LEASE)));
    assertThat(pager.pages).isZero();
  }

  @Test
  void aClientThatStopsListeningIsAnsweredForThePageThatItMissed() {
    var _ = list.await(FROM_THE_START, pager);
    progress.advanceTo(1);

    assertThat(list.await(FROM_THE_START, null)).isCompletedWithValue(List.of(LEASE));
  }

  @Test
  void aReleasedLeaseIsPagedNoMore() {
    var _ = list.await(FROM_THE_START, pager);
    progress.advanceTo(1);

    list.forget(LEASE, leases.remove(LEASE));
    progress.advanceTo(2);

    assertThat(pager.pages).isOne();
  }

  @Test
  void aWithdrawnLeaseWakesNobodyUntilItIsWatchedAgain() {
    var _ = list.await(FROM_THE_START, pager);
    var answer = list.await(List.of(new Seen(LEASE, Seen.WITHDRAWN)), pager);
    progress.advanceTo(1);
    assertThat(pager.pages).isZero();
    assertThat(answer).isNotDone();

    var _ = list.await(List.of(new Seen(LEASE, 1)), pager);
    progress.advanceTo(2);
    assertThat(pager.pages).isOne();
  }

  private Watchlist newList() {
    return new Watchlist(leases, () -> nowNs);
  }

  private record Feed(Progress progress) implements Lease {
    @Override
    public long pinnedBytes() {
      return 0;
    }

    @Override
    public void close() {}
  }

  private static final class CountingPager implements Pager.Line {
    int pages;

    @Override
    public byte[] grant() {
      return new byte[0];
    }

    @Override
    public void page() {
      pages++;
    }
  }
}
