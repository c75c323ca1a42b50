@import io.penstock.console.records.ShownAs
@import io.penstock.operations.records.Snippet
@param Snippet snippet
@param ShownAs way = ShownAs.AUTO
@param String absent = "null"
<%-- No line break ends this file: it would show as a space. --%>
@if(snippet == null)<i class="muted">${absent}</i>@elseif(snippet.totalBytes() == 0)<i class="muted">empty</i>@else<bdi dir="ltr" class="data ${way.resolve(snippet).word()}">${way.brief(snippet)}</bdi>@endif