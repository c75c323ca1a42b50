@import io.penstock.console.page.Figures
@import io.penstock.console.page.Url
@import io.penstock.console.records.RecordPage
@import io.penstock.console.records.ShownAs
@param RecordPage page
<link rel="stylesheet" href="/assets/topics.css">
!{var record = page.record();}
@template.parts.heading(title = "Partition " + record.partition() + ", offset " + record.offset(),
  note = RecordPage.time(record) + " UTC" + (record.compression().equals("none") ? "" : " · compressed with " + record.compression()) + (record.transactional() ? " · in a transaction" : ""),
  parent = "Records of " + page.topic(), parentUrl = Url.of("topics", page.topic(), "records"),
  actions = @`<a class="button" href="${page.onward()}">Browse from here</a>`)
<nav class="tabs" aria-label="Show as">
  @for(ShownAs way : ShownAs.values())
    @template.parts.tab(label = way.label(), url = page.url().with("show", way.word()), current = way == page.shownAs())
  @endfor
</nav>
<h2>Key</h2>
@template.records.whole(page = page, field = "key", snippet = record.key(), absent = "None.")
<h2>Value</h2>
@template.records.whole(page = page, field = "value", snippet = record.value(), absent = "None: this is a tombstone.")
@if(page.part(-1) != null || page.part(1) != null)
  <div class="pager">
    <span></span>
    @if(page.part(-1) != null)
      <a class="button" rel="prev" href="${page.part(-1)}">Previous part</a>
    @endif
    @if(page.part(1) != null)
      <a class="button" rel="next" href="${page.part(1)}">Next part</a>
    @endif
  </div>
@endif
<h2>Headers</h2>
@if(record.headers().isEmpty())
  <p class="muted">None.</p>
@else
  <div class="table" tabindex="0" role="region" aria-label="Headers">
    <table>
      <thead><tr><th scope="col">Name</th><th scope="col">Value</th></tr></thead>
      <tbody>
      @for(var header : record.headers())
        <tr>
          <th scope="row">@template.records.brief(snippet = header.name())</th>
          <td>@template.records.brief(snippet = header.value(), way = page.shownAs())</td>
        </tr>
      @endfor
      </tbody>
    </table>
  </div>
  @if(record.headerCount() > record.headers().size())
    <p class="muted">The first ${record.headers().size()} of ${Figures.count(record.headerCount(), "header")}.</p>
  @endif
@endif
