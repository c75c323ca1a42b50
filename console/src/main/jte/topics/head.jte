@import io.penstock.console.page.Url
@param String topic
@param String tab
<link rel="stylesheet" href="/assets/topics.css">
@template.parts.heading(title = topic, parent = "Topics", parentUrl = Url.of("topics"), actions = @`
  <a class="button" href="${Url.of("topics", topic, "send")}">Send a record</a>
  <a class="button" href="${Url.of("topics", topic, "grow")}">Add partitions</a>
  <a class="button danger" href="${Url.of("topics", topic, "delete")}">Delete</a>
`)
<nav class="tabs" aria-label="This topic">
  @template.parts.tab(label = "Partitions", url = Url.of("topics", topic), current = tab.equals("partitions"))
  @template.parts.tab(label = "Records", url = Url.of("topics", topic, "records"), current = tab.equals("records"))
  @template.parts.tab(label = "Settings", url = Url.of("topics", topic, "settings"), current = tab.equals("settings"))
  @template.parts.tab(label = "Its groups", url = Url.of("groups").with("q", topic), current = false)
</nav>
