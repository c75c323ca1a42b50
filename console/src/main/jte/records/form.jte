@import io.penstock.console.page.Parameters
@import io.penstock.console.page.Url
@import io.penstock.console.records.ShownAs
@import java.util.List
@param String topic
@param Parameters typed
@template.topics.head(topic = topic, tab = "records")
<form class="card finder" role="search" action="${Url.of("topics", topic, "records")}">
  <div class="field">
    <label for="field-from">Start</label>
    <select id="field-from" name="from">
      @for(var start : List.of(List.of("newest", "Newest"), List.of("oldest", "Oldest"), List.of("offset", "At an offset"), List.of("time", "At a time")))
        <option value="${start.getFirst()}" selected="${start.getFirst().equals(typed.text("from"))}">${start.getLast()}</option>
      @endfor
    </select>
  </div>
  @template.parts.field(name = "at", label = "Offset or time", value = typed.text("at"), placeholder = "42, 15m, 2025-01-31T09:00Z")
  @template.parts.field(name = "partition", label = "Partition", type = "number", value = typed.text("partition"), placeholder = "All")
  @template.parts.field(name = "key", label = "Key contains", value = typed.text("key"))
  @template.parts.field(name = "value", label = "Value contains", value = typed.text("value"))
  @template.parts.field(name = "header", label = "Header", value = typed.text("header"), placeholder = "name=value")
  <div class="field">
    <label for="field-show">Show as</label>
    <select id="field-show" name="show">
      @for(ShownAs way : ShownAs.values())
        <option value="${way.word()}" selected="${way.word().equals(typed.text("show"))}">${way.label()}</option>
      @endfor
    </select>
  </div>
  <div class="actions">
    <button class="primary">Show records</button>
    <button name="follow" value="on">Follow live</button>
    <label class="tick"><input type="checkbox" name="committed" checked="${typed.has("committed")}"> Committed transactions only</label>
  </div>
</form>
