@import io.penstock.console.access.QuotasPage
@param QuotasPage page
@template.parts.heading(title = "Quotas", note = "A client is held to the most specific quota that matches it, on every transport.", actions = @`
  <a class="button primary" href="/quotas/add">Set a quota</a>
`)
@template.parts.listing(listing = page.limits(), live = 5, advice = @`Every client may write and read as fast as it can.`, rows = @`
  @for(var limit : page.limits().rows())
    <tr>
      <th scope="row" class="wrap">${limit.clients()}</th>
      <td>${limit.key()}</td>
      <td class="number">${limit.rate()}</td>
      <td><a href="${limit.url("change")}">Change</a> <span class="muted">·</span> <a href="${limit.url("remove")}">Remove</a></td>
    </tr>
  @endfor
`)
