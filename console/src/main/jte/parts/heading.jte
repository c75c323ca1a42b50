@import gg.jte.Content
@import io.penstock.console.page.Url
@param String title
@param String note = null
@param String parent = null
@param Url parentUrl = null
@param Content actions = null
<div class="heading">
  <div>
    @if(parent != null)
      <a class="parent" href="${parentUrl}">${parent}</a>
    @endif
    <h1>${title}</h1>
    @if(note != null)
      <p class="muted">${note}</p>
    @endif
  </div>
  @if(actions != null)
    <div class="actions">${actions}</div>
  @endif
</div>
