@import io.penstock.console.page.Trouble
@param Trouble trouble
<div class="empty" role="alert">
  <h1>${trouble.title()}</h1>
  <p>${trouble.detail()}</p>
</div>
