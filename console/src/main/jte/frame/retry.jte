@import io.penstock.console.page.Trouble
@param Trouble trouble
@template.frame.trouble(trouble = trouble)
<p id="retry" class="loading" data-live="2">Trying again</p>
