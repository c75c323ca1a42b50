package io.penstock.console.records;

import static java.util.stream.Collectors.joining;

import io.penstock.console.page.Account;
import io.penstock.console.page.Figures;
import io.penstock.console.page.Parameters;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.CommandException;
import io.penstock.operations.records.LogAccess;
import io.penstock.operations.records.OffsetVector;
import io.penstock.operations.records.RecordFilter;
import io.penstock.operations.records.RecordQuery;
import io.penstock.operations.records.RecordScan;
import io.penstock.operations.records.ScanResult;
import io.penstock.operations.records.StoredRecord.Clip;
import io.penstock.operations.text.Times;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * A page of a topic's records. For a search that goes on, and for following, records.js fetches
 * {@link #next} and adds its rows to these.
 */
public record RecordsPage(
    String topic,
    Parameters typed,
    Url view,
    RecordQuery query,
    ScanResult scan,
    SearchEffort effort) {
  private static final Clip PREVIEW = new Clip(96, 0, 400, 3, 48);
  private static final int NAMED_PARTITIONS = 10;

  /** The fields that say which records, and how they are shown, but not where the page is. */
  private static final List<String> VIEW =
      List.of("from", "at", "partition", "key", "value", "header", "committed", "show");

  /** The form alone, when it has a mistake. */
  public record Mistyped(String topic, Parameters typed) {}

  /** Adds all the pages of this package. */
  public static void addTo(Routes routes) {
    routes.get("/topics/{topic}/records", RecordsPage::show);
    RecordPage.addTo(routes);
    SendPage.addTo(routes);
  }

  static ScanResult scan(WebRequest request, RecordQuery query, int records, Clip clip)
      throws InterruptedException {
    Account account = request.account();
    LogAccess access =
        account.keep("logs", LogAccess.class, () -> new LogAccess(account.settings()));
    var limits =
        new RecordScan.Limits(records, clip, SearchEffort.SCAN_BYTES, SearchEffort.SCAN_TIME);
    return new RecordScan(access, request.path("topic"), query, limits).finish();
  }

  private static WebReply show(WebRequest request) throws InterruptedException {
    String topic = request.path("topic");
    String title = "Records of " + topic;
    Parameters typed = request.query();
    Url view = request.location();
    for (String name : VIEW) {
      view = view.with(name, typed.optional(name).orElse(null));
    }
    try {
      var query =
          new RecordQuery(
              typed.number("partition", 0, Integer.MAX_VALUE).map(Long::intValue).orElse(null),
              start(typed),
              new RecordFilter(typed.text("key"), typed.text("value"), typed.text("header")),
              typed.has("committed"));
      SearchEffort before = SearchEffort.parse(typed.text("effort"));
      long startNs = System.nanoTime();
      ScanResult scan = scan(request, query, SearchEffort.PAGE_RECORDS - before.found(), PREVIEW);
      SearchEffort effort = before.plus(scan, Duration.ofNanos(System.nanoTime() - startNs));
      return WebReply.page(
          title, "records/records.jte", new RecordsPage(topic, typed, view, query, scan, effort));
    } catch (CommandException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        throw e;
      }
      return WebReply.page(title, "records/mistyped.jte", new Mistyped(topic, typed)).failed(e);
    }
  }

  private static RecordQuery.Start start(Parameters typed) {
    if (typed.has("follow")) {
      return typed.has("since")
          ? new RecordQuery.Since(OffsetVector.parse(typed.text("since")))
          : new RecordQuery.Newest();
    } else if (typed.has("before")) {
      return new RecordQuery.Before(OffsetVector.parse(typed.text("before")));
    } else if (typed.has("after")) {
      return new RecordQuery.After(OffsetVector.parse(typed.text("after")));
    }
    return switch (typed.text("from")) {
      case "oldest" -> new RecordQuery.Oldest();
      case "offset" -> new RecordQuery.AtOffset(typed.number("at", 0, Long.MAX_VALUE).orElse(0L));
      case "time" -> new RecordQuery.AtTime(Times.parse(typed.text("at")));
      default -> new RecordQuery.Newest();
    };
  }

  public ShownAs shownAs() {
    return ShownAs.of(typed);
  }

  public boolean follows() {
    return typed.has("follow");
  }

  public boolean isNewestFirst() {
    return query.start().isNewestFirst();
  }

  /** Whether a limit ended the scan before the page was full. */
  public boolean isCutShort() {
    return scan.state() != ScanResult.State.DONE && scan.offsetsLeft() > 0;
  }

  /** What to fetch without being asked. */
  public @Nullable Url next() {
    if (follows()) {
      return view.with("follow", "on").with("since", scan.origin());
    }
    Url onward = onward();
    return onward != null && isCutShort() && effort.allowsMore()
        ? onward.with("effort", effort)
        : null;
  }

  public @Nullable Url onward() {
    return scan.offsetsLeft() == 0
        ? null
        : view.with(isNewestFirst() ? "before" : "after", scan.reached());
  }

  public @Nullable Url back() {
    return scan.offsetsBehind() == 0
        ? null
        : view.with(isNewestFirst() ? "after" : "before", scan.origin());
  }

  /** How many offsets a beat of following had no room or no time for. */
  public long skipped() {
    return query.start() instanceof RecordQuery.Since ? scan.offsetsLeft() : 0;
  }

  public String progress() {
    String left = scan.offsetsLeft() == 0 ? "none" : Figures.number(scan.offsetsLeft());
    String side = isNewestFirst() ? "older" : "newer";
    String found = Figures.count(effort.found(), "record");
    return query.filter().isEmpty() && !isCutShort()
        ? "%s, %s first; %s %s.".formatted(found, isNewestFirst() ? "newest" : "oldest", left, side)
        : "Found %s in %s (%s read); %s %s left to search."
            .formatted(
                found,
                Figures.count(effort.offsets(), "offset"),
                Figures.bytes(effort.bytes()),
                left,
                side);
  }

  public String silence() {
    List<Integer> silent = scan.silent();
    return "No answer for partition%s %s%s, whose records are missing here."
        .formatted(
            silent.size() == 1 ? "" : "s",
            silent.stream().limit(NAMED_PARTITIONS).map(String::valueOf).collect(joining(", ")),
            silent.size() > NAMED_PARTITIONS
                ? " and " + Figures.number(silent.size() - NAMED_PARTITIONS) + " more"
                : "");
  }
}
