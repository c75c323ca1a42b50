package io.penstock.console.page;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ListingTest {
  @Test
  void searchesThenSortsThenPages() {
    Listing<Integer> listing = listing("q=ROW+1&sort=-size&page=2&tab=x");

    assertThat(listing.extent()).isEqualTo("101–111 of 111 rows");
    assertThat(listing.rows()).containsExactly(19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 1);
    assertThat(listing.next()).isNull();
    assertThat(listing.previous()).hasToString("/rows?q=ROW%201&sort=-size&page=1&tab=x");
    assertThat(listing.headings().getLast().link()).hasToString("/rows?q=ROW%201&sort=size&tab=x");
  }

  @Test
  void whatIsNotKnownComesLastEitherWay() {
    assertThat(listing("sort=size&page=3").rows()).endsWith(249, 0);
    assertThat(listing("sort=-size&page=3").rows()).endsWith(1, 0);
  }

  @Test
  void anOutdatedAddressStillShowsRows() {
    assertThat(listing("page=99").rows()).hasSize(50);
    assertThat(listing("page=-1&sort=gone").rows()).startsWith(0, 1);
  }

  private static Listing<Integer> listing(String query) {
    var request =
        new WebRequest(
            null, Url.of("rows"), Map.of(), Parameters.parse(query), Parameters.parse(""));
    return Listing.of(request, "row", IntStream.range(0, 250).boxed().toList())
        .searchIn(row -> "row " + row)
        .number("Size", row -> row == 0 ? null : row);
  }
}
