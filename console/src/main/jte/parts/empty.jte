@import gg.jte.Content
@param String title
@param Content advice = null
<div class="empty">
  <p><strong>${title}</strong></p>
  @if(advice != null)
    <p>${advice}</p>
  @endif
</div>
