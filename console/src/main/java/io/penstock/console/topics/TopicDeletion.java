package io.penstock.console.topics;

import io.penstock.console.page.Confirmation;
import io.penstock.console.page.Figures;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.topic.TopicDetails;
import io.penstock.operations.topic.TopicEdits;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.Uuid;

/** Asks, and then deletes the topic that was asked about, not another that has taken its name. */
final class TopicDeletion {
  private TopicDeletion() {}

  static void addTo(Routes routes) {
    routes.get("/topics/{topic}/delete", request -> ask(request, PartitionsPage.fetch(request)));
    routes.post("/topics/{topic}/delete", TopicDeletion::delete);
  }

  /** What the user must have typed before anything of a topic goes. */
  static Optional<CommandException> unconfirmed(WebRequest request) {
    String topic = request.path("topic");
    return request.form().text("confirm").strip().equals(topic)
        ? Optional.empty()
        : Optional.of(new CommandException("that is not the topic's name; type " + topic));
  }

  private static WebReply.Page ask(WebRequest request, TopicDetails topic) {
    Long records = topic.records();
    return WebReply.confirm(
        new Confirmation(
            "Delete the topic %s?".formatted(topic.topic()),
            List.of(
                "%s%s in %s"
                    .formatted(
                        records == null ? "Every record" : Figures.count(records, "record"),
                        topic.size() == null ? "" : " (" + Figures.size(topic.size()) + ")",
                        Figures.count(topic.partitions().size(), "partition")),
                "The topic's settings",
                "Every group's offsets in it"),
            "Delete topic",
            request.location(),
            Map.of("id", topic.id()),
            topic.topic(),
            Url.of("topics", topic.topic())));
  }

  private static WebReply delete(WebRequest request) throws Exception {
    String name = request.path("topic");
    Uuid id = ClusterQueries.topic(request.admin(), name).topicId();
    Optional<CommandException> refusal =
        id.toString().equals(request.form().text("id"))
            ? unconfirmed(request)
            : Optional.of(
                new CommandException("another topic has taken this name; check what goes"));
    if (refusal.isPresent()) {
      return ask(request, PartitionsPage.fetch(request)).failed(refusal.get());
    }
    TopicEdits.delete(request.admin(), TopicCollection.ofTopicIds(List.of(id)));
    return WebReply.done("Deleted topic %s.".formatted(name), Url.of("topics"));
  }
}
