@import io.penstock.console.page.Url
@import io.penstock.console.records.SendPage
@import java.util.List
@param SendPage form
<link rel="stylesheet" href="/assets/topics.css">
!{var typed = form.typed();}
@template.parts.heading(title = "Send a record", parent = "Records of " + form.topic(), parentUrl = Url.of("topics", form.topic(), "records"))
<form class="card narrow stack" method="post" action="${Url.of("topics", form.topic(), "send")}">
  @template.parts.field(name = "key", label = "Key", value = typed.text("key"), placeholder = "None")
  @template.topics.area(name = "value", label = "Value", value = typed.text("value"), rows = 7, hint = "Sent as it is written, in UTF-8.")
  <label class="tick"><input type="checkbox" name="tombstone" checked="${typed.has("tombstone")}"> Tombstone</label>
  @template.parts.choice(name = "written", label = "Key and value are written as", options = List.of("Text", "Hex"), value = typed.text("written"))
  @template.topics.area(name = "headers", label = "Headers", value = typed.text("headers"), rows = 2, hint = "One on a line, as name=value.")
  @template.parts.field(name = "partition", label = "Partition", type = "number", value = typed.text("partition"), placeholder = "Chosen by the key")
  <div class="actions"><button class="primary">Send</button></div>
</form>
