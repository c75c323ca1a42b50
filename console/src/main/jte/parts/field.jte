@param String name
@param String label
@param String value = ""
@param String hint = null
@param String type = "text"
@param String placeholder = null
@param String autocomplete = "off"
@param boolean required = false
<div class="field">
  <label for="field-${name}">${label}</label>
  <input id="field-${name}" name="${name}" type="${type}" value="${value}" placeholder="${placeholder}" required="${required}"
         aria-describedby="${hint == null ? null : "hint-" + name}" autocomplete="${autocomplete}" autocapitalize="off" spellcheck="false">
  @if(hint != null)
    <small id="hint-${name}">${hint}</small>
  @endif
</div>
