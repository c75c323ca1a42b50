package io.penstock.console.access;

import io.penstock.console.page.Figures;
import io.penstock.console.page.Parameters;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Section;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.CommandException;
import io.penstock.operations.access.AclRow;
import io.penstock.operations.access.AclRules;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclBinding;

/** Adds a set of ACLs, or replaces one. */
public final class RuleForms {
  public static final List<String> OPERATIONS =
      Stream.of(AclRules.Operation.values()).map(AclRow::word).toList();
  public static final List<String> PERMISSIONS = List.of("allow", "deny");

  /** The rule that goes, and the form's values for the one that comes. */
  public record Change(AclRow going, Parameters typed) {}

  private RuleForms() {}

  static void addTo(Routes routes) {
    routes.get("/access/add", request -> addPage(request.query()));
    routes.post("/access/add", RuleForms::add);
    routes.get(
        "/access/change", request -> changePage(AccessPage.existing(request), request.query()));
    routes.post("/access/change", RuleForms::change);
  }

  private static WebReply add(WebRequest request) throws InterruptedException {
    try {
      List<AclRow> added = AclRow.add(request.admin(), bindings(request.form()));
      return WebReply.done(
          "Added " + Figures.count(added.size(), "rule") + ".", Section.ACCESS.url());
    } catch (CommandException | ExecutionException e) {
      return addPage(request.form()).failed(e);
    }
  }

  private static WebReply change(WebRequest request) throws Exception {
    AclRow going = AccessPage.existing(request);
    try {
      going.replaceWith(request.admin(), AccessPage.rule(request.form()));
      return WebReply.done("Replaced the rule.", Section.ACCESS.url());
    } catch (CommandException | ExecutionException e) {
      return changePage(going, request.form()).failed(e);
    }
  }

  private static List<AclBinding> bindings(Parameters form) {
    var rules =
        new AclRules(
            form.required("principal"),
            form.optional("topic").stream().toList(),
            form.optional("group").stream().toList(),
            form.optional("transactional-id").stream().toList(),
            form.has("cluster"),
            form.has("prefix"),
            Stream.of(AclRules.Operation.values())
                .filter(operation -> form.all("operation").contains(AclRow.word(operation)))
                .toList(),
            form.has("producer"),
            form.has("consumer"),
            !form.required("permission").equals("allow"),
            form.optional("host").orElse("*"));
    try {
      return rules.bindings();
    } catch (CommandException e) {
      // Its advice names the command's options.
      throw new CommandException(
          "name a topic, a group, a transactional id or the cluster, and tick an action that applies to each",
          e);
    }
  }

  private static WebReply.Page addPage(Parameters typed) {
    return WebReply.page("Add rules", "access/add.jte", typed);
  }

  private static WebReply.Page changePage(AclRow going, Parameters typed) {
    return WebReply.page("Change a rule", "access/change.jte", new Change(going, typed));
  }
}
