@import io.penstock.console.access.QuotasPage
@import io.penstock.console.page.Section
@param QuotasPage.Change page
@template.parts.heading(title = "Change a quota", parent = "Quotas", parentUrl = Section.QUOTAS.url())
<form class="card narrow stack" method="post" action="${page.limit().url("change")}">
  <p>There is now a ${page.limit().inWords()}.</p>
  @template.parts.field(name = "value", label = "New rate", value = page.typed(), required = true,
    hint = page.limit().isByteRate() ? "Bytes in a second, such as 10MiB." : "In the same unit.")
  <div class="actions">
    <a class="button" href="${Section.QUOTAS.url()}">Cancel</a>
    <button class="primary">Change quota</button>
  </div>
</form>
