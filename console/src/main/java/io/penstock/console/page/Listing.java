package io.penstock.console.page;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A table that is searched, sorted and paged by its URL, for parts/listing.jte. Without a choice in
 * the URL, the rows keep the order they came in.
 *
 * {@snippet :
 * Listing.of(request, "topic", topics)
 *     .searchIn(TopicSummary::topic)
 *     .text("Topic", TopicSummary::topic)
 *     .number("Partitions", TopicSummary::partitions)
 *     .plain("State");
 * }
 */
public final class Listing<T> {
  private static final int PAGE_ROWS = 100;

  private final Url url;
  private final String noun;
  private final List<T> all;
  private final List<Column<T>> columns = new ArrayList<>();
  private String prefix = "";
  private @Nullable Function<T, String> searched;
  private @Nullable List<T> matches;

  /**
   * The head of a column.
   *
   * @param link sorts by this column, or the other way round if it is sorted already
   * @param order "ascending" or "descending" if the table is sorted by it
   */
  public record Heading(
      String label, boolean numeric, @Nullable Url link, @Nullable String order) {}

  private record Column<T>(
      String label,
      boolean numeric,
      @Nullable Function<Boolean, Comparator<T>> comparatorIfDescending) {
    String key() {
      return label.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-");
    }
  }

  private Listing(Url url, String noun, List<T> all) {
    this.url = url;
    this.noun = noun;
    this.all = all;
  }

  /** {@code noun} names one row, and takes an s for several. */
  public static <T> Listing<T> of(WebRequest request, String noun, Collection<T> rows) {
    return new Listing<>(request.url(), noun, List.copyOf(rows));
  }

  /** The address of a table, at the page that has the row with this index. */
  public static Url pageWith(int row, Url table) {
    return row < PAGE_ROWS ? table : table.with("page", 1 + row / PAGE_ROWS);
  }

  /** For a page's second table: its parameters and ids start with this word. */
  public Listing<T> named(String word) {
    prefix = word + "-";
    return this;
  }

  /** Adds a search box, which finds any part of this text in either case. */
  public Listing<T> searchIn(Function<T, String> text) {
    searched = text;
    return this;
  }

  public Listing<T> text(String label, Function<T, @Nullable String> value) {
    columns.add(new Column<>(label, false, by(value, String.CASE_INSENSITIVE_ORDER)));
    return this;
  }

  /**
   * Aligned right, so its cells take the class "number". The first click puts the largest first.
   */
  public Listing<T> number(String label, Function<T, @Nullable Number> value) {
    Comparator<Number> order = Comparator.comparingDouble(Number::doubleValue);
    columns.add(new Column<>(label, true, by(value, order)));
    return this;
  }

  /** A column that does not sort. */
  public Listing<T> plain(String label) {
    columns.add(new Column<>(label, false, null));
    return this;
  }

  /** The rows of this page. */
  public List<T> rows() {
    int first = (page() - 1) * PAGE_ROWS;
    return matches().subList(first, Math.min(first + PAGE_ROWS, matches().size()));
  }

  public List<Heading> headings() {
    return columns.stream().map(this::heading).toList();
  }

  /** The name of one of this table's parameters or elements. */
  public String name(String word) {
    return prefix + word;
  }

  public String noun() {
    return noun;
  }

  public boolean isSearchable() {
    return searched != null;
  }

  public String search() {
    return parameter("q");
  }

  /** This view with no search, from its first page. */
  public Url unsearched() {
    return url.without(name("q")).without(name("page"));
  }

  /** "101–200 of 5,000 topics". */
  public String extent() {
    String total = Figures.count(matches().size(), noun);
    int before = (page() - 1) * PAGE_ROWS;
    return pages() == 1
        ? total
        : Figures.number(before + 1)
            + "–"
            + Figures.number(before + rows().size())
            + " of "
            + total;
  }

  public @Nullable Url previous() {
    return page() == 1 ? null : url.with(name("page"), page() - 1);
  }

  public @Nullable Url next() {
    return page() == pages() ? null : url.with(name("page"), page() + 1);
  }

  private Heading heading(Column<T> column) {
    if (column.comparatorIfDescending() == null) {
      return new Heading(column.label(), false, null, null);
    }
    boolean ascending = parameter("sort").equals(column.key());
    boolean descending = parameter("sort").equals("-" + column.key());
    String sign = ascending || (!descending && column.numeric()) ? "-" : "";
    return new Heading(
        column.label(),
        column.numeric(),
        url.without(name("page")).with(name("sort"), sign + column.key()),
        ascending ? "ascending" : descending ? "descending" : null);
  }

  private List<T> matches() {
    if (matches == null) {
      List<T> found = new ArrayList<>(all);
      Function<T, String> text = searched;
      String wanted = search().strip().toLowerCase(Locale.ROOT);
      if (text != null) {
        found.removeIf(row -> !text.apply(row).toLowerCase(Locale.ROOT).contains(wanted));
      }
      boolean descending = parameter("sort").startsWith("-");
      String key = parameter("sort").substring(descending ? 1 : 0);
      for (Column<T> column : columns) {
        var comparator = column.comparatorIfDescending();
        if (comparator != null && column.key().equals(key)) {
          found.sort(comparator.apply(descending));
        }
      }
      matches = found;
    }
    return matches;
  }

  /** A link to a page that has since gone leads to the last one. */
  private int page() {
    String asked = parameter("page");
    return asked.matches("\\d{1,9}") ? Math.clamp(Integer.parseInt(asked), 1, pages()) : 1;
  }

  private int pages() {
    return Math.max(1, Math.ceilDiv(matches().size(), PAGE_ROWS));
  }

  private String parameter(String word) {
    return url.query().getOrDefault(name(word), "");
  }

  /** What is not known comes last in either direction. */
  private static <T, V> Function<Boolean, Comparator<T>> by(
      Function<T, @Nullable V> value, Comparator<V> order) {
    return descending ->
        (first, second) -> {
          V a = value.apply(first);
          V b = value.apply(second);
          if (a == null || b == null) {
            return Boolean.compare(a == null, b == null);
          }
          return descending ? order.compare(b, a) : order.compare(a, b);
        };
  }
}
