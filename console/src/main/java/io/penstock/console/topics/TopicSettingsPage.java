package io.penstock.console.topics;

import io.penstock.console.page.Confirmation;
import io.penstock.console.page.Figures;
import io.penstock.console.page.Listing;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.CommandException;
import io.penstock.operations.text.ByteSize;
import io.penstock.operations.text.Text;
import io.penstock.operations.topic.SettingInForce;
import io.penstock.operations.topic.SettingLoss;
import io.penstock.operations.topic.TopicEdits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.jspecify.annotations.Nullable;

/** A topic's settings, and a change to one. A change that gives up records is asked about first. */
public record TopicSettingsPage(String topic, Listing<SettingInForce> settings) {
  public record Edit(String topic, SettingInForce setting, String typed) {}

  static void addTo(Routes routes) {
    routes.get("/topics/{topic}/settings", TopicSettingsPage::show);
    routes.get("/topics/{topic}/settings/{key}", TopicSettingsPage::edit);
    routes.post("/topics/{topic}/settings/{key}", TopicSettingsPage::change);
  }

  /** With a unit where the key names one. */
  public static String words(String key, @Nullable String value) {
    if (value == null || value.isEmpty()) {
      return value == null ? "hidden" : "empty";
    }
    boolean time = key.endsWith(".ms");
    if (value.equals(String.valueOf(Long.MAX_VALUE))
        || (value.equals("-1") && key.startsWith("retention."))) {
      return "no limit";
    } else if (!value.matches("\\d{1,18}") || !(time || key.endsWith(".bytes"))) {
      return Text.escape(value);
    }
    long amount = Long.parseLong(value);
    return time ? Figures.duration(Duration.ofMillis(amount)) : Figures.bytes(amount);
  }

  public static String source(SettingInForce setting) {
    return setting.source().name().toLowerCase(Locale.ROOT);
  }

  private static WebReply show(WebRequest request) throws Exception {
    String topic = request.path("topic");
    var settings =
        Listing.of(request, "setting", SettingInForce.all(request.admin(), topic))
            .searchIn(setting -> setting.key() + " " + setting.meaning())
            .text("Setting", SettingInForce::key)
            .plain("Value")
            .text("From", TopicSettingsPage::source)
            .plain("Meaning");
    return WebReply.page(
        "Settings of " + topic, "topics/settings.jte", new TopicSettingsPage(topic, settings));
  }

  private static WebReply.Page edit(WebRequest request) throws Exception {
    String topic = request.path("topic");
    String key = request.path("key");
    SettingInForce setting =
        SettingInForce.all(request.admin(), topic).stream()
            .filter(candidate -> candidate.key().equals(key))
            .findAny()
            .orElseThrow(
                () ->
                    new CommandException(
                        "a topic has no setting '%s'; see its settings".formatted(key)));
    String value = setting.value();
    String typed = value == null ? "" : request.form().optional("value").orElse(value);
    return WebReply.page(
        key + " of " + topic, "topics/setting.jte", new Edit(topic, setting, typed));
  }

  private static WebReply change(WebRequest request) throws Exception {
    String topic = request.path("topic");
    String key = request.path("key");
    boolean reset = request.form().has("reset");
    String value = request.form().text("value").strip();
    Url settings = Url.of("topics", topic, "settings");
    try {
      List<AlterConfigOp> changes =
          reset
              ? TopicEdits.changes(Map.of(), List.of(key))
              : TopicEdits.changes(Map.of(key, value), List.of());
      List<SettingLoss> losses = SettingLoss.of(request.admin(), topic, changes);
      Optional<CommandException> unconfirmed = TopicDeletion.unconfirmed(request);
      if (!losses.isEmpty() && unconfirmed.isPresent()) {
        WebReply.Page question =
            WebReply.confirm(
                new Confirmation(
                    reset
                        ? "Reset %s of %s?".formatted(key, topic)
                        : "Set %s of %s to %s?".formatted(key, topic, value),
                    describe(request, losses),
                    "Change and delete records",
                    request.location(),
                    reset ? Map.of("reset", "") : Map.of("value", value),
                    topic,
                    settings));
        return request.form().has("confirm") ? question.failed(unconfirmed.get()) : question;
      }
      TopicEdits.configure(request.admin(), topic, changes, /* validateOnly= */ false);
      return WebReply.done("%s %s.".formatted(reset ? "Reset" : "Changed", key), settings);
    } catch (CommandException | ExecutionException e) {
      return edit(request).failed(e);
    }
  }

  private static List<String> describe(WebRequest request, List<SettingLoss> losses)
      throws Exception {
    List<String> lines = new ArrayList<>();
    for (SettingLoss loss : losses) {
      lines.add(
          switch (loss) {
            case SettingLoss.ByAge age ->
                "Every record older than %s, which is about %s now"
                    .formatted(
                        duration(age.retentionMs()),
                        Figures.count(
                            age.records(request.admin(), request.path("topic")), "record"));
            case SettingLoss.BySize size -> {
              ByteSize excess = PartitionsPage.fetch(request).bytesBeyond(size.retentionBytes());
              yield "Each partition's oldest records beyond %s%s"
                  .formatted(
                      Figures.bytes(size.retentionBytes()),
                      excess == null ? "" : ", which is up to " + Figures.size(excess) + " now");
            }
            case SettingLoss.Superseded(long lagMs) ->
                "Every record but the latest of its key"
                    + (lagMs == 0 ? "" : ", once it is " + duration(lagMs) + " old");
            case SettingLoss.Tombstones(long retentionMs) ->
                "Every tombstone, %s after it is compacted".formatted(duration(retentionMs));
            case SettingLoss.Unknown(String key) ->
                "Whatever the cluster's own %s does not keep".formatted(key);
          });
    }
    return lines;
  }

  private static String duration(long ms) {
    return Figures.duration(Duration.ofMillis(ms));
  }
}
