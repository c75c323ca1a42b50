@import java.util.List
@param String name
@param String label
@param List<String> options
@param String value = ""
@param String hint = null
<div class="field">
  <label for="field-${name}">${label}</label>
  <select id="field-${name}" name="${name}" aria-describedby="${hint == null ? null : "hint-" + name}">
    @for(String option : options)
      <option value="${option}" selected="${option.equals(value)}">${option}</option>
    @endfor
  </select>
  @if(hint != null)
    <small id="hint-${name}">${hint}</small>
  @endif
</div>
