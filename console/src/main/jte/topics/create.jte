@import io.penstock.console.page.Url
@import io.penstock.console.topics.TopicForm
@param TopicForm form
@template.parts.heading(title = "Create a topic", parent = "Topics", parentUrl = Url.of("topics"))
<form class="card narrow stack" method="post" action="${TopicForm.CREATE}">
  @template.parts.field(name = "name", label = "Name", value = form.typed().text("name"), required = true, hint = "Letters, digits, dots, underscores and hyphens.")
  @template.parts.field(name = "partitions", label = "Partitions", type = "number", value = form.typed().text("partitions"), placeholder = "The cluster's default")
  @template.parts.field(name = "replicas", label = "Replicas", type = "number", value = form.typed().text("replicas"), placeholder = "The cluster's default")
  @template.topics.area(name = "settings", label = "Settings", value = form.typed().text("settings"), hint = "One on a line, such as retention.ms=7d or cleanup.policy=compact.")
  <div class="actions"><button class="primary">Create topic</button></div>
</form>
