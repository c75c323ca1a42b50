@import io.penstock.console.access.AccessPage
@import io.penstock.operations.text.Text
@param AccessPage page
@template.parts.heading(title = "Access", note = "An action needs a rule that allows it, and none that denies it. Super users need none.", actions = @`
  <a class="button primary" href="/access/add">Add rules</a>
`)
@template.parts.listing(listing = page.rules(), live = 5, advice = @`Only super users have access, unless the brokers have <code>allow.everyone.if.no.acl.found=true</code>.`, rows = @`
  @for(var rule : page.rules().rows())
    <tr>
      <th scope="row" class="wrap">${Text.escape(rule.principal())}</th>
      <td>@template.parts.badge(text = rule.permission(), tone = rule.permission().equals("deny") ? "bad" : "good")</td>
      <td>${rule.operation()}</td>
      <td class="wrap">${Text.escape(AccessPage.resourceOf(rule))}</td>
      <td>${rule.host().equals("*") ? "any host" : Text.escape(rule.host())}</td>
      <td><a href="${AccessPage.url("change", rule)}">Change</a> <span class="muted">·</span> <a href="${AccessPage.url("remove", rule)}">Remove</a></td>
    </tr>
  @endfor
`)
