@import io.penstock.console.page.Figures
@import io.penstock.console.page.Url
@import io.penstock.console.records.RecordPage
@import io.penstock.console.records.RecordsPage
@import io.penstock.console.records.ShownAs
@param RecordsPage page
!{var way = page.shownAs(); var next = page.next();}
@template.records.form(topic = page.topic(), typed = page.typed())
<div id="records" data-follow="${page.follows()}">
  <div class="status">
    <div id="progress" data-next="${next}">
      @if(page.follows())
        <p><span class="running">@template.parts.badge(text = "Live", tone = "good")</span><span class="halted">@template.parts.badge(text = "Paused")</span> New records appear at the top.</p>
      @else
        <p>
          @if(next != null)
            <strong class="running">Searching…</strong><strong class="halted">Stopped.</strong>
          @elseif(page.isCutShort())
            <strong>Stopped at the limit of one search.</strong>
          @endif
          ${page.progress()}
        </p>
      @endif
      @if(!page.scan().silent().isEmpty())
        <p class="notice warn">${page.silence()}</p>
      @endif
    </div>
    <button id="halt" type="button" hidden>${page.follows() ? "Pause" : "Cancel"}</button>
  </div>
  <p id="hitch" class="notice warn" role="alert" hidden></p>
  <div class="table records ${way.word()}" tabindex="0" role="region" aria-label="Records">
    <table>
      <thead>
      <tr>
        <th scope="col" class="number">Partition</th>
        <th scope="col" class="number">Offset</th>
        <th scope="col">Time (UTC)</th>
        <th scope="col">Key</th>
        <th scope="col">Value</th>
        <th scope="col" class="number">Size</th>
      </tr>
      </thead>
      <tbody>
      @for(var record : page.scan().records())
        <tr>
          <td class="number" data-label="Partition">${record.partition()}</td>
          <th scope="row" class="number" data-label="Offset"><a href="${RecordPage.url(page.topic(), record.partition(), record.offset()).with("show", page.typed().optional("show").orElse(null))}">${record.offset()}</a></th>
          <td class="time muted">${RecordPage.time(record)}</td>
          <td class="key">@template.records.brief(snippet = record.key(), way = way)</td>
          <td class="value">
            <div class="clamp">@template.records.brief(snippet = record.value(), way = way, absent = "tombstone")</div>
            @for(var header : record.headers())
              <small class="header">@template.records.brief(snippet = header.name()): @template.records.brief(snippet = header.value())</small>
            @endfor
            @if(record.headerCount() > record.headers().size())
              <small>and ${Figures.count(record.headerCount() - record.headers().size(), "more header")}</small>
            @endif
          </td>
          <td class="number size muted">${Figures.bytes(record.value() == null ? 0 : record.value().totalBytes())}</td>
        </tr>
      @endfor
      @if(page.skipped() > 0)
        <tr><td class="gap muted" colspan="6">Skipped ${Figures.count(page.skipped(), "offset")} to keep up</td></tr>
      @endif
      </tbody>
    </table>
  </div>
  <div id="nothing">
    @if(page.follows())
      @template.parts.empty(title = "Waiting for records")
    @elseif(!page.query().filter().isEmpty() || page.isCutShort())
      @template.parts.empty(title = page.isCutShort() ? "No match so far" : "No record matches")
    @else
      @template.parts.empty(title = "No records here", advice = @`<a href="${page.view().with("follow", "on")}">Wait for some</a>, or <a href="${Url.of("topics", page.topic(), "send")}">send one</a>.`)
    @endif
  </div>
  @if(!page.follows())
    <div class="pager">
      <span></span>
      @if(page.back() != null)
        <a class="button" rel="prev" href="${page.back()}">${page.isNewestFirst() ? "Newer" : "Older"}</a>
      @endif
      <div id="onward">
        @if(page.onward() != null)
          <a class="button" rel="next" href="${page.onward()}">${page.isCutShort() ? "Continue" : page.isNewestFirst() ? "Older" : "Newer"}</a>
        @endif
      </div>
    </div>
  @endif
</div>
<script defer src="/assets/records.js"></script>
