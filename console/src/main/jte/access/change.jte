@import io.penstock.console.access.AccessPage
@import io.penstock.console.access.RuleForms
@import io.penstock.console.page.Section
@import java.util.List
@import java.util.stream.Stream
@param RuleForms.Change page
!{var form = page.typed();}
@template.parts.heading(title = "Change a rule", parent = "Access", parentUrl = Section.ACCESS.url())
<form class="card narrow stack" method="post" action="${AccessPage.url("change", page.going())}">
  <p class="notice warn"><strong>This rule goes:</strong> ${AccessPage.inWords(page.going())}.</p>
  @template.parts.field(name = "principal", label = "Principal", value = form.text("principal"), required = true)
  @template.parts.choice(name = "permission", label = "Permission", options = RuleForms.PERMISSIONS, value = form.text("permission"))
  @template.parts.choice(name = "operation", label = "Operation", value = form.text("operation"),
    options = Stream.concat(RuleForms.OPERATIONS.stream(), Stream.of(page.going().operation())).distinct().toList())
  <input type="hidden" name="resource" value="${page.going().resource()}">
  @template.parts.field(name = "name", label = "Name of the " + page.going().resource().replace('_', ' '), value = form.text("name"), required = true)
  @template.parts.choice(name = "pattern", label = "Match", options = List.of("literal", "prefixed"), value = form.text("pattern"))
  @template.parts.field(name = "host", label = "From the IP address", value = form.text("host"), required = true, hint = "* is any.")
  <div class="actions">
    <a class="button" href="${Section.ACCESS.url()}">Cancel</a>
    <button class="danger">Replace rule</button>
  </div>
</form>
