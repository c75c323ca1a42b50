@import io.penstock.console.access.RuleForms
@import io.penstock.console.page.Parameters
@import io.penstock.console.page.Section
@param Parameters form
@template.parts.heading(title = "Add rules", parent = "Access", parentUrl = Section.ACCESS.url())
<form class="card narrow stack" method="post" action="/access/add">
  @template.parts.field(name = "principal", label = "Principal", value = form.text("principal"), required = true, hint = "alice, or in full User:alice. User:* is everybody.")
  @template.parts.choice(name = "permission", label = "Permission", options = RuleForms.PERMISSIONS, value = form.text("permission"))
  <fieldset class="field">
    <legend>Actions</legend>
    @template.access.tick(form = form, name = "producer", label = "Produce: write and describe the topic and the transactional id")
    @template.access.tick(form = form, name = "consumer", label = "Consume: read and describe the topic, and read the group")
    <details open="${form.has("operation")}">
      <summary>Single operations</summary>
      <div class="toolbar">
        @for(String operation : RuleForms.OPERATIONS)
          @template.access.tick(form = form, name = "operation", label = operation, value = operation)
        @endfor
      </div>
    </details>
  </fieldset>
  @template.parts.field(name = "topic", label = "Topic", value = form.text("topic"), hint = "Here and below: a name, * for all, or empty for none.")
  @template.parts.field(name = "group", label = "Group", value = form.text("group"))
  @template.parts.field(name = "transactional-id", label = "Transactional id", value = form.text("transactional-id"))
  <fieldset class="field">
    <legend>Reach</legend>
    @template.access.tick(form = form, name = "prefix", label = "Every name that starts with these")
    @template.access.tick(form = form, name = "cluster", label = "The cluster itself, for single operations")
  </fieldset>
  @template.parts.field(name = "host", label = "From the IP address", value = form.text("host"), placeholder = "Any")
  <div class="actions">
    <a class="button" href="${Section.ACCESS.url()}">Cancel</a>
    <button class="primary">Add rules</button>
  </div>
</form>
