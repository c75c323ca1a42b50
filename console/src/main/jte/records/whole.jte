@import io.penstock.console.page.Figures
@import io.penstock.console.records.RecordPage
@import io.penstock.console.records.ShownAs
@import io.penstock.operations.records.Snippet
@param RecordPage page
@param String field
@param Snippet snippet
@param String absent
@if(snippet == null || snippet.totalBytes() == 0)
  <p class="muted">${snippet == null ? absent : "Empty."}</p>
@else
  !{var way = page.shownAs().resolve(snippet);}
  <p class="muted">
    ${Figures.bytes(snippet.totalBytes())}${snippet.isWhole() ? "" : ", of which these are bytes " + Figures.number(snippet.from()) + " to " + Figures.number(snippet.to())}.
    @if(page.shownAs() == ShownAs.JSON && way != ShownAs.JSON)
      ${snippet.isWhole() ? "It is no JSON object or array, or too deep to indent." : "It is too large to indent."}
    @endif
    <a href="${page.download(field)}">Download the ${field}</a>
  </p>
  <pre id="${field}" class="whole ${way.word()}" dir="ltr" tabindex="0"><code>${way.full(snippet)}</code></pre>
@endif
