@import io.penstock.console.groups.GroupPage
@import io.penstock.console.groups.ResetPage
@import io.penstock.console.page.Figures
@param ResetPage page
!{var preview = page.preview();}
@template.parts.heading(title = "Reset offsets", parent = GroupPage.label(page.id()), parentUrl = GroupPage.url(page.id()),
  note = "In each partition, the group gets the nearest offset that exists.")
<form class="card stack" method="post" action="${GroupPage.url("preview", page.id())}">
  <div class="columns">
    @template.parts.choice(name = "to", label = "Move to", options = ResetPage.TARGETS, value = page.asked().text("to"))
    @template.parts.field(name = "value", label = "Offset, time or shift", value = page.asked().text("value"),
      hint = "A time is 2025-01-31T09:00:00Z, or an age such as 2h. A shift counts records, back if below 0.")
    @template.parts.field(name = "topics", label = "Topics", value = page.asked().text("topics"), placeholder = "All that the group has read",
      hint = "Names with spaces between. orders:0,3 means two partitions.")
  </div>
  <div class="actions"><button class="${preview == null ? "primary" : null}">Preview</button></div>
</form>
@if(preview != null)
  <h2>Preview</h2>
  @if(preview.plan().running())
    <p class="notice warn"><strong>The group is running.</strong> Stop its consumers, then preview again.</p>
  @else
    <form class="notice warn heading" method="post" action="${page.action()}">
      <span><strong>Nothing has changed yet.</strong> <bdi>${GroupPage.label(page.id())}</bdi> will lose its offsets in ${Figures.count(preview.plan().moves().size(), "partition")},
        skip ${Figures.count(preview.skipped(), "record")} and read ${Figures.count(preview.repeated(), "record")} again.</span>
      <input type="hidden" name="moves" value="${preview.encoded()}">
      <button class="danger">Apply these offsets</button>
    </form>
  @endif
  @template.parts.listing(listing = preview.moves(), rows = @`
    @for(var move : preview.moves().rows())
      <tr>
        <th scope="row">${move.topic()}-${move.partition()}</th>
        <td class="number">${Figures.number(move.from())}</td>
        <td class="number">${Figures.number(move.to())}</td>
        <td>${preview.effect(move)}</td>
      </tr>
    @endfor
  `)
@endif
