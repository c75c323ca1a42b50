@import io.penstock.console.page.Figures
@import io.penstock.console.page.Url
@import io.penstock.console.topics.TopicForm
@param TopicForm form
@template.parts.heading(title = "Add partitions", parent = form.topic(), parentUrl = Url.of("topics", form.topic()))
<form class="card narrow stack" method="post" action="${Url.of("topics", form.topic(), "grow")}">
  @template.parts.field(name = "partitions", label = "New total", type = "number", value = form.typed().text("partitions"), required = true,
    hint = "It has " + Figures.count(form.partitions(), "partition") + " now.")
  <p class="notice warn">Partitions can't be taken away. A key's new records may go to another partition than its old ones, and so be read before them.</p>
  <div class="actions"><button class="primary">Add partitions</button></div>
</form>
