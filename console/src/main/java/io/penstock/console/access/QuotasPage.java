package io.penstock.console.access;

import io.penstock.console.page.Confirmation;
import io.penstock.console.page.Listing;
import io.penstock.console.page.Parameters;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Section;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.CommandException;
import io.penstock.operations.access.QuotaRow;
import io.penstock.operations.text.Units;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.jspecify.annotations.Nullable;

/** The quotas, one limit to a row. */
public record QuotasPage(Listing<QuotaLimit> limits) {
  /** A limit, and the new value that was typed. */
  public record Change(QuotaLimit limit, String typed) {}

  public static void addTo(Routes routes) {
    routes.get("/quotas", QuotasPage::show);
    routes.get("/quotas/add", request -> addPage(request.query()));
    routes.post("/quotas/add", QuotasPage::add);
    routes.get("/quotas/change", QuotasPage::askToChange);
    routes.post("/quotas/change", QuotasPage::change);
    routes.get("/quotas/remove", QuotasPage::askToRemove);
    routes.post("/quotas/remove", QuotasPage::remove);
  }

  private static WebReply show(WebRequest request) throws Exception {
    var limits =
        Listing.of(request, "quota", QuotaLimit.all(request.admin()))
            .searchIn(QuotaLimit::inWords)
            .text("For", QuotaLimit::clients)
            .text("Quota", QuotaLimit::key)
            .number("On each broker", QuotaLimit::value)
            .plain("Actions");
    return WebReply.page("Quotas", "access/quotas.jte", new QuotasPage(limits));
  }

  private static WebReply add(WebRequest request) throws InterruptedException {
    Parameters form = request.form();
    try {
      Map<String, Double> rates = new HashMap<>();
      for (String key : List.of(QuotaRow.PRODUCER_RATE, QuotaRow.CONSUMER_RATE)) {
        form.optional(key)
            .ifPresent(text -> rates.put(key, (double) Units.byteRate(key, text.strip())));
      }
      if (rates.isEmpty()) {
        throw new CommandException("nothing to set; give a rate for writing or for reading");
      }
      QuotaRow.set(request.admin(), entity(form), rates);
      return WebReply.done("Set the quota.", Section.QUOTAS.url());
    } catch (CommandException | ExecutionException e) {
      return addPage(form).failed(e);
    }
  }

  private static WebReply askToChange(WebRequest request) throws Exception {
    QuotaLimit limit = QuotaLimit.existing(request);
    return changePage(limit, limit.exact());
  }

  private static WebReply change(WebRequest request) throws Exception {
    QuotaLimit limit = QuotaLimit.existing(request);
    String typed = request.form().text("value").strip();
    try {
      double value =
          limit.isByteRate() ? (double) Units.byteRate(limit.key(), typed) : number(typed);
      QuotaRow.set(request.admin(), limit.entity(), Map.of(limit.key(), value));
      var changed = new QuotaLimit(limit.entity(), limit.key(), value);
      return WebReply.done("Set a " + changed.inWords() + ".", Section.QUOTAS.url());
    } catch (CommandException | ExecutionException e) {
      return changePage(limit, typed).failed(e);
    }
  }

  private static WebReply askToRemove(WebRequest request) throws Exception {
    QuotaLimit limit = QuotaLimit.existing(request);
    return WebReply.confirm(
        new Confirmation(
            "Remove this quota?",
            List.of("The " + limit.inWords() + ". The next quota that matches then applies."),
            "Remove quota",
            limit.url("remove"),
            Map.of(),
            null,
            Section.QUOTAS.url()));
  }

  private static WebReply remove(WebRequest request) throws Exception {
    QuotaLimit limit = QuotaLimit.existing(request);
    QuotaRow.delete(request.admin(), limit.entity(), Set.of(limit.key()));
    return WebReply.done("Removed the " + limit.inWords() + ".", Section.QUOTAS.url());
  }

  private static ClientQuotaEntity entity(Parameters form) {
    Map<String, @Nullable String> names = new HashMap<>();
    for (String type : List.of(ClientQuotaEntity.USER, ClientQuotaEntity.CLIENT_ID)) {
      Optional<String> name = form.optional(type);
      if (name.isPresent() && form.has("default-" + type)) {
        throw new CommandException("a name contradicts its default; give one of them");
      }
      if (name.isPresent() || form.has("default-" + type)) {
        names.put(type, name.orElse(null));
      }
    }
    if (names.isEmpty()) {
      throw new CommandException(
          "a quota is for somebody; give a user or a client id, or tick a default");
    }
    return new ClientQuotaEntity(names);
  }

  private static double number(String text) {
    if (!text.matches("\\d{1,15}(\\.\\d{1,15})?")) {
      throw new CommandException("'%s' is no rate; give a number, as in 10 or 0.5".formatted(text));
    }
    return Double.parseDouble(text);
  }

  private static WebReply.Page addPage(Parameters typed) {
    return WebReply.page("Set a quota", "access/addQuota.jte", typed);
  }

  private static WebReply.Page changePage(QuotaLimit limit, String typed) {
    return WebReply.page("Change a quota", "access/changeQuota.jte", new Change(limit, typed));
  }
}
