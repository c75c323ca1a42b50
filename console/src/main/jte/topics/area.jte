@param String name
@param String label
@param String value
@param String hint
@param int rows = 3
<div class="field">
  <label for="field-${name}">${label}</label>
  <%-- A browser drops the first line break of a textarea. --%>
  <textarea id="field-${name}" name="${name}" rows="${rows}" aria-describedby="hint-${name}" autocapitalize="off" spellcheck="false">${"\n" + value}</textarea>
  <small id="hint-${name}">${hint}</small>
</div>
