package io.penstock.console.access;

import io.penstock.console.page.Confirmation;
import io.penstock.console.page.Listing;
import io.penstock.console.page.Parameters;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Section;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.CommandException;
import io.penstock.operations.access.AclRow;
import io.penstock.operations.text.Text;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.errors.SecurityDisabledException;

/** The ACLs. A rule has no id, so its address is its seven words. */
public record AccessPage(Listing<AclRow> rules) {
  public static void addTo(Routes routes) {
    routes.get("/access", AccessPage::show);
    routes.get("/access/remove", AccessPage::askToRemove);
    routes.post("/access/remove", AccessPage::remove);
    RuleForms.addTo(routes);
  }

  public static Url url(String view, AclRow rule) {
    return Url.of("access", view)
        .with("principal", rule.principal())
        .with("resource", rule.resource())
        .with("name", rule.name())
        .with("pattern", rule.pattern())
        .with("operation", rule.operation())
        .with("permission", rule.permission())
        .with("host", rule.host());
  }

  /** "Allow User:alice read on topic orders, from any host". */
  public static String inWords(AclRow rule) {
    return Text.escape(
        "%s %s %s on %s, from %s"
            .formatted(
                rule.permission().equals("deny") ? "Deny" : "Allow",
                rule.principal(),
                rule.operation(),
                resourceOf(rule),
                rule.host().equals("*") ? "any host" : rule.host()));
  }

  public static String resourceOf(AclRow rule) {
    String kind = rule.resource().replace('_', ' ');
    if (kind.equals("cluster")) {
      return "the cluster";
    }
    if (rule.pattern().equals("prefixed")) {
      return kind + "s that start with " + rule.name();
    }
    return rule.name().equals("*") ? "every " + kind : kind + " " + rule.name();
  }

  static AclRow rule(Parameters words) {
    return new AclRow(
        words.required("principal"),
        words.required("resource"),
        words.required("name"),
        words.required("pattern"),
        words.required("operation"),
        words.required("permission"),
        words.required("host"));
  }

  /** The rule in the address, which must still exist. */
  static AclRow existing(WebRequest request) throws Exception {
    AclRow rule = rule(request.query());
    if (!AclRow.all(request.admin(), rule.principal()).contains(rule)) {
      throw new CommandException("there is no such rule; it may have been removed meanwhile");
    }
    return rule;
  }

  private static WebReply show(WebRequest request) throws Exception {
    List<AclRow> all;
    try {
      all = AclRow.all(request.admin(), null);
    } catch (ExecutionException e) {
      if (e.getCause() instanceof SecurityDisabledException) {
        return WebReply.page("Access", "access/off.jte", "Access");
      }
      throw e;
    }
    var rules =
        Listing.of(request, "rule", all)
            .searchIn(AccessPage::inWords)
            .text("Principal", AclRow::principal)
            .text("Permission", AclRow::permission)
            .text("Operation", AclRow::operation)
            .text("On", AccessPage::resourceOf)
            .text("From", AclRow::host)
            .plain("Actions");
    return WebReply.page("Access", "access/rules.jte", new AccessPage(rules));
  }

  private static WebReply askToRemove(WebRequest request) throws Exception {
    AclRow rule = existing(request);
    return WebReply.confirm(
        new Confirmation(
            "Remove this rule?",
            List.of(inWords(rule)),
            "Remove rule",
            url("remove", rule),
            Map.of(),
            null,
            Section.ACCESS.url()));
  }

  private static WebReply remove(WebRequest request) throws Exception {
    AclRow rule = existing(request);
    AclRow.remove(request.admin(), List.of(rule.binding()));
    return WebReply.done("Removed the rule: " + inWords(rule) + ".", Section.ACCESS.url());
  }
}
