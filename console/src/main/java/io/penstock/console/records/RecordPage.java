package io.penstock.console.records;

import io.penstock.console.page.Figures;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.CommandException;
import io.penstock.operations.records.RecordFilter;
import io.penstock.operations.records.RecordQuery;
import io.penstock.operations.records.ScanResult;
import io.penstock.operations.records.Snippet;
import io.penstock.operations.records.StoredRecord;
import io.penstock.operations.records.StoredRecord.Clip;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.LeaderNotAvailableException;
import org.jspecify.annotations.Nullable;

/** One record. A large value is shown a part at a time, or downloaded. */
public record RecordPage(String topic, StoredRecord record, ShownAs shownAs, Url url) {
  private static final String PATH = "/topics/{topic}/records/{partition}/{offset}";
  private static final int PART_BYTES = 128 << 10;
  private static final int KEY_BYTES = 8 << 10;
  private static final int HEADERS = 200;
  private static final int HEADER_BYTES = 1 << 10;
  private static final int DOWNLOAD_WAIT_SECONDS = 10;
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS", Locale.ROOT).withZone(ZoneOffset.UTC);

  /** A download is held whole for as long as the browser takes. */
  private static final Semaphore DOWNLOADS = new Semaphore(2, true);

  static void addTo(Routes routes) {
    routes.get(PATH, RecordPage::show);
    routes.get(PATH + "/key", request -> download(request, "key"));
    routes.get(PATH + "/value", request -> download(request, "value"));
  }

  public static Url url(String topic, int partition, long offset) {
    return Url.of("topics", topic, "records", partition, offset);
  }

  /** In UTC. */
  public static String time(StoredRecord record) {
    return record.timestampMs() < 0
        ? Figures.UNKNOWN
        : TIME.format(Instant.ofEpochMilli(record.timestampMs()));
  }

  public Url download(String field) {
    return Url.of("topics", topic, "records", record.partition(), record.offset(), field);
  }

  /** The list that starts with this record. */
  public Url onward() {
    return Url.of("topics", topic, "records")
        .with("from", "offset")
        .with("at", record.offset())
        .with("partition", record.partition());
  }

  /** The part of the value that is this many before or after the one shown. */
  public @Nullable Url part(int distance) {
    Snippet value = record.value();
    long from = value == null ? -1 : value.from() + (long) distance * PART_BYTES;
    return value == null || from < 0 || from >= value.totalBytes()
        ? null
        : url.with("part", 1 + from / PART_BYTES);
  }

  private static WebReply show(WebRequest request) throws InterruptedException {
    int part =
        request.query().number("part", 1, Integer.MAX_VALUE / PART_BYTES).orElse(1L).intValue();
    StoredRecord record =
        find(
            request,
            new Clip(KEY_BYTES, (part - 1) * PART_BYTES, PART_BYTES, HEADERS, HEADER_BYTES));
    String topic = request.path("topic");
    return WebReply.page(
        "Offset %d of %s-%d".formatted(record.offset(), topic, record.partition()),
        "records/record.jte",
        new RecordPage(topic, record, ShownAs.of(request.query()), request.url()));
  }

  private static WebReply download(WebRequest request, String field) throws InterruptedException {
    if (!DOWNLOADS.tryAcquire(DOWNLOAD_WAIT_SECONDS, TimeUnit.SECONDS)) {
      throw new CommandException("other downloads are under way; try again when they have ended");
    }
    WebReply reply = null;
    try {
      boolean key = field.equals("key");
      StoredRecord record =
          find(
              request, new Clip(key ? Integer.MAX_VALUE : 0, 0, key ? 0 : Integer.MAX_VALUE, 0, 0));
      Snippet whole = key ? record.key() : record.value();
      if (whole == null) {
        throw new CommandException("this record has no " + field);
      }
      String name =
          "%s-%d-%d.%s"
              .formatted(request.path("topic"), record.partition(), record.offset(), field);
      reply = WebReply.download(name, whole.bytes().array(), DOWNLOADS::release);
      return reply;
    } finally {
      if (reply == null) {
        DOWNLOADS.release();
      }
    }
  }

  private static StoredRecord find(WebRequest request, Clip clip) throws InterruptedException {
    String place = request.path("partition") + "/" + request.path("offset");
    if (!place.matches("\\d{1,9}/\\d{1,18}")) {
      throw new CommandException(
          "'%s' is no partition and offset; check the address".formatted(place));
    }
    int partition = Integer.parseInt(request.path("partition"));
    long offset = Long.parseLong(request.path("offset"));
    var query = new RecordQuery(partition, new RecordQuery.Only(offset), RecordFilter.NONE, false);
    ScanResult scan = RecordsPage.scan(request, query, 1, clip);
    if (!scan.records().isEmpty()) {
      return scan.records().getFirst();
    } else if (!scan.silent().isEmpty() || scan.offsetsLeft() > 0) {
      throw new LeaderNotAvailableException("No leader answered for partition " + partition);
    }
    throw new CommandException(
        "partition %d has no record at offset %d; it was deleted, is a transaction's marker, or is yet to be written"
            .formatted(partition, offset));
  }
}
