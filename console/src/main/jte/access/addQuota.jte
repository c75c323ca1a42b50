@import io.penstock.console.page.Parameters
@import io.penstock.console.page.Section
@import io.penstock.operations.access.QuotaRow
@param Parameters form
@template.parts.heading(title = "Set a quota", parent = "Quotas", parentUrl = Section.QUOTAS.url(), note = "For a user, a client id, or the two together.")
<form class="card narrow stack" method="post" action="/quotas/add">
  <div class="field">
    @template.parts.field(name = "user", label = "User", value = form.text("user"))
    @template.access.tick(form = form, name = "default-user", label = "Each user that has no quota of its own")
  </div>
  <div class="field">
    @template.parts.field(name = "client-id", label = "Client id", value = form.text("client-id"))
    @template.access.tick(form = form, name = "default-client-id", label = "Each id that has no quota of its own")
  </div>
  @template.parts.field(name = QuotaRow.PRODUCER_RATE, label = "Bytes written in a second", value = form.text(QuotaRow.PRODUCER_RATE), hint = "To each broker, such as 10MiB. Empty leaves it as it is.")
  @template.parts.field(name = QuotaRow.CONSUMER_RATE, label = "Bytes read in a second", value = form.text(QuotaRow.CONSUMER_RATE),
    hint = "However high it is, these consumers then leave the fast path: the broker copies what they read.")
  <div class="actions">
    <a class="button" href="${Section.QUOTAS.url()}">Cancel</a>
    <button class="primary">Set quota</button>
  </div>
</form>
