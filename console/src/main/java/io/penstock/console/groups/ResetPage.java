package io.penstock.console.groups;

import io.penstock.console.page.Figures;
import io.penstock.console.page.Listing;
import io.penstock.console.page.Parameters;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.CommandException;
import io.penstock.operations.group.OffsetReset;
import io.penstock.operations.text.Times;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Moves a group's offsets. The preview's form carries every offset that it shows, so what is
 * written to the topic or committed afterwards changes nothing about what is applied.
 *
 * @param asked the form as it was filled in
 * @param preview null until there is one
 */
public record ResetPage(String id, Parameters asked, @Nullable Preview preview) {
  public static final List<String> TARGETS =
      List.of("earliest", "latest", "offset", "time", "shift");

  private static final List<String> FIELDS = List.of("to", "value", "topics");

  /** What would change. */
  public record Preview(OffsetReset plan, Listing<OffsetReset.Move> moves) {
    public long skipped() {
      return plan.moves().stream().mapToLong(move -> Math.max(0, distance(move))).sum();
    }

    public long repeated() {
      return plan.moves().stream().mapToLong(move -> Math.max(0, -distance(move))).sum();
    }

    public String effect(OffsetReset.Move move) {
      long distance = distance(move);
      String records = Figures.count(Math.abs(distance), "record");
      if (move.from() == null) {
        return "starts here";
      }
      return distance == 0
          ? "stays"
          : distance > 0 ? "skips " + records : "reads " + records + " again";
    }

    /** In one field, as {@code topic:partition:from:to}. A topic's name has no colon or space. */
    public String encoded() {
      return plan.moves().stream()
          .map(
              move ->
                  String.join(
                      ":",
                      move.topic(),
                      "" + move.partition(),
                      Objects.toString(move.from(), ""),
                      "" + move.to()))
          .collect(Collectors.joining(" "));
    }
  }

  static void addTo(Routes routes) {
    routes.get("/groups/reset", ResetPage::show);
    routes.post("/groups/preview", ResetPage::toPreview);
    routes.post("/groups/reset", ResetPage::apply);
  }

  /** A form that went by GET would need the id as a field, where a browser rewrites line ends. */
  private static WebReply toPreview(WebRequest request) {
    Url url = GroupPage.url("reset", request.query().text("id"));
    for (String field : FIELDS) {
      url = url.with(field, request.form().optional(field).orElse(null));
    }
    return WebReply.redirect(url);
  }

  private static WebReply show(WebRequest request) throws Exception {
    Parameters asked = request.query();
    String id = asked.text("id");
    if (!asked.has("to")) {
      GroupPage.members(request);
      return page(new ResetPage(id, asked, null));
    }
    try {
      List<String> topics =
          Stream.of(asked.text("topics").split("\\s+", -1))
              .filter(name -> !name.isEmpty())
              .toList();
      OffsetReset plan = OffsetReset.plan(request.admin(), id, topics, position(asked), false);
      var moves =
          Listing.of(request, "partition", plan.moves())
              .plain("Partition")
              .number("From offset", OffsetReset.Move::from)
              .number("To offset", OffsetReset.Move::to)
              .plain("The group");
      return page(new ResetPage(id, asked, new Preview(plan, moves)));
    } catch (CommandException | ExecutionException e) {
      return page(new ResetPage(id, asked, null)).failed(e);
    }
  }

  private static WebReply apply(WebRequest request) throws Exception {
    String id = request.query().text("id");
    try {
      List<OffsetReset.Move> moves =
          Stream.of(request.form().required("moves").split(" ", -1))
              .map(ResetPage::decode)
              .toList();
      OffsetReset.asPreviewed(request.admin(), id, moves).apply(request.admin());
      return WebReply.done(
          "Moved the group in " + Figures.count(moves.size(), "partition") + ".",
          GroupPage.url(id));
    } catch (CommandException | ExecutionException e) {
      return page(new ResetPage(id, request.query(), null)).failed(e);
    }
  }

  /** Where the preview is applied. It keeps the choices, for the form that a refusal shows. */
  public Url action() {
    return asked.appendTo(Url.of("groups", "reset"));
  }

  private static OffsetReset.Position position(Parameters asked) {
    String to = asked.text("to");
    if ((to.equals("earliest") || to.equals("latest")) && asked.optional("value").isPresent()) {
      throw new CommandException(
          "%s takes no value; clear it, or move to an offset, a time or a shift".formatted(to));
    }
    return switch (to) {
      case "earliest" -> new OffsetReset.AtOffset(0);
      case "latest" -> new OffsetReset.AtOffset(Long.MAX_VALUE);
      case "offset" -> new OffsetReset.AtOffset(value(asked, 0, Long.MAX_VALUE));
      case "shift" ->
          new OffsetReset.Shifted((int) value(asked, Integer.MIN_VALUE, Integer.MAX_VALUE));
      case "time" -> new OffsetReset.AtTime(Times.parse(asked.required("value")));
      default -> throw new CommandException("choose one of " + String.join(", ", TARGETS));
    };
  }

  private static long value(Parameters asked, long min, long max) {
    return asked
        .number("value", min, max)
        .orElseThrow(() -> new CommandException("value is empty; give a whole number"));
  }

  private static OffsetReset.Move decode(String move) {
    if (!move.matches("[^:]+:\\d{1,9}:\\d{0,18}:\\d{1,18}")) {
      throw new CommandException("the form is damaged; preview again");
    }
    String[] parts = move.split(":", -1);
    Long from = parts[2].isEmpty() ? null : Long.valueOf(parts[2]);
    return new OffsetReset.Move(
        parts[0], Integer.parseInt(parts[1]), from, Long.parseLong(parts[3]));
  }

  private static long distance(OffsetReset.Move move) {
    return move.to() - Objects.requireNonNullElse(move.from(), move.to());
  }

  private static WebReply.Page page(ResetPage model) {
    return WebReply.page("Reset offsets", "groups/reset.jte", model);
  }
}
