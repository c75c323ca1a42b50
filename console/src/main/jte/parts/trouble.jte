@import io.penstock.console.page.Trouble
@param Trouble trouble
<p class="notice bad" role="alert"><strong>${trouble.title()}.</strong> ${trouble.detail()}</p>
