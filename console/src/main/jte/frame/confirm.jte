@import io.penstock.console.page.Confirmation
@param Confirmation question
<form class="card narrow stack" method="post" action="${question.action()}">
  <h1>${question.title()}</h1>
  <div>
    <p>This can't be undone. What goes:</p>
    <ul class="losses">
      @for(String loss : question.losses())
        <li>${loss}</li>
      @endfor
    </ul>
  </div>
  @for(var field : question.fields().entrySet())
    <input type="hidden" name="${field.getKey()}" value="${field.getValue()}">
  @endfor
  @if(question.typedName() != null)
    @template.parts.field(name = "confirm", label = "Type " + question.typedName() + " to confirm", required = true)
  @endif
  <div class="actions">
    <a class="button" href="${question.cancel()}">Cancel</a>
    <button class="danger">${question.button()}</button>
  </div>
</form>
