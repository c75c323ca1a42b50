package io.penstock.console.topics;

import io.penstock.console.page.Account;
import io.penstock.console.page.Listing;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.topic.TopicSummary;

/** Every topic that the user may see. */
public record TopicListPage(Listing<TopicSummary> topics, boolean internal, Url url) {
  /** Adds all the pages of this package. */
  public static void addTo(Routes routes) {
    routes.get("/topics", TopicListPage::show);
    routes.get("/topics/{topic}", PartitionsPage::show);
    TopicForm.addTo(routes);
    TopicSettingsPage.addTo(routes);
    TopicDeletion.addTo(routes);
  }

  private static WebReply show(WebRequest request) throws Exception {
    boolean internal = request.query().has("internal");
    var topics =
        Listing.of(
                request, "topic", TopicSummary.all(request.admin(), internal, Account.DETAIL_WAIT))
            .searchIn(TopicSummary::topic)
            .text("Topic", TopicSummary::topic)
            .number("Partitions", TopicSummary::partitions)
            .number("Replicas", TopicSummary::replicationFactor)
            .number("Size", topic -> topic.sizeBytes() == null ? null : topic.sizeBytes().bytes())
            .number("Short of replicas", TopicSummary::underReplicated);
    return WebReply.page(
        "Topics", "topics/list.jte", new TopicListPage(topics, internal, request.url()));
  }
}
