@param String label
@param String value
@param String note = null
@param String tone = ""
<%-- Inside an element of the class "figures". --%>
<dl class="figure ${tone}">
  <dt>${label}</dt>
  <dd class="value">${value}</dd>
  @if(note != null)
    <dd class="muted">${note}</dd>
  @endif
</dl>
