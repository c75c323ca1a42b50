package io.penstock.console.topics;

import io.penstock.console.page.Figures;
import io.penstock.console.page.Parameters;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.topic.TopicEdits;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.NewTopic;

/** The forms that create a topic and add partitions to one, with what was typed into them. */
public record TopicForm(String topic, int partitions, Parameters typed) {
  /** Not /topics/new, which is a topic's own address. */
  public static final Url CREATE = Url.of("topics", "-", "new");

  static void addTo(Routes routes) {
    routes.get(CREATE.path(), TopicForm::creation);
    routes.post(CREATE.path(), TopicForm::create);
    routes.get("/topics/{topic}/grow", TopicForm::growth);
    routes.post("/topics/{topic}/grow", TopicForm::grow);
  }

  private static WebReply.Page creation(WebRequest request) {
    return WebReply.page(
        "Create a topic", "topics/create.jte", new TopicForm("", 0, request.form()));
  }

  private static WebReply create(WebRequest request) throws InterruptedException {
    Parameters form = request.form();
    try {
      NewTopic topic =
          TopicEdits.plan(
              form.required("name").strip(),
              form.number("partitions", 1, Integer.MAX_VALUE).map(Long::intValue),
              form.number("replicas", 1, Short.MAX_VALUE).map(Long::shortValue),
              settings(form.text("settings")));
      String partitions = Figures.count(TopicEdits.create(request.admin(), topic), "partition");
      // The list, since a broker that has not heard of the topic yet would say that there is none.
      return WebReply.done(
          "Created topic %s with %s.".formatted(topic.name(), partitions),
          Url.of("topics").with("q", topic.name()));
    } catch (CommandException | ExecutionException e) {
      return creation(request).failed(e);
    }
  }

  private static WebReply.Page growth(WebRequest request) throws Exception {
    String topic = request.path("topic");
    int partitions = ClusterQueries.topic(request.admin(), topic).partitions().size();
    return WebReply.page(
        "Add partitions to " + topic,
        "topics/grow.jte",
        new TopicForm(topic, partitions, request.form()));
  }

  private static WebReply grow(WebRequest request) throws Exception {
    String topic = request.path("topic");
    try {
      int total =
          request
              .form()
              .number("partitions", 1, Integer.MAX_VALUE)
              .map(Long::intValue)
              .orElseThrow(() -> new CommandException("partitions is empty; give the new total"));
      TopicEdits.grow(request.admin(), topic, total);
      return WebReply.done(
          "Topic %s has %s.".formatted(topic, Figures.count(total, "partition")),
          Url.of("topics", topic));
    } catch (CommandException | ExecutionException e) {
      return growth(request).failed(e);
    }
  }

  private static Map<String, String> settings(String lines) {
    Map<String, String> settings = new HashMap<>();
    for (String line : lines.lines().filter(line -> !line.isBlank()).toList()) {
      String[] parts = line.split("=", 2);
      if (parts.length < 2) {
        throw new CommandException("'%s' is no setting; write KEY=VALUE".formatted(line));
      }
      settings.put(parts[0].strip(), parts[1].strip());
    }
    return settings;
  }
}
