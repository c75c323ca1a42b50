@import io.penstock.console.groups.GroupPage
@import io.penstock.console.page.Figures
@import io.penstock.console.page.Section
@import io.penstock.console.transactions.TransactionPage
@import io.penstock.console.transactions.TransactionsPage
@import io.penstock.operations.text.Text
@param TransactionsPage page
@template.parts.heading(title = "Transactions", note = "A consumer with read_committed reads no further than the oldest open transaction in a partition.")
<nav class="tabs" aria-label="Which transactions">
  @template.parts.tab(label = "Open", url = Section.TRANSACTIONS.url(), current = !page.all() && page.place().isEmpty())
  @template.parts.tab(label = "All ids", url = Section.TRANSACTIONS.url().with("all", "1"), current = page.all())
  @if(!page.place().isEmpty())
    <a aria-current="page" href="#listing">Open in ${Text.escape(page.place())}</a>
  @endif
</nav>
<div id="gaps" data-live="2">
  @for(var gap : page.gaps())
    <p class="notice warn"><strong>Some transactions may be missing.</strong> ${gap.detail()}</p>
  @endfor
</div>
@template.parts.listing(listing = page.transactions(), live = page.all() ? 10 : 2, advice = @`You see the transactional ids that you may describe.`, rows = @`
  @for(var each : page.transactions().rows())
    <tr>
      <th scope="row" class="wrap"><a href="${TransactionPage.url(each.id())}">${GroupPage.label(each.id())}</a></th>
      <td class="number">${Figures.duration(each.openFor())}</td>
      <td class="number">${Figures.duration(each.timeout())}</td>
      <td>@template.parts.badge(text = each.state().toString(), tone = each.openFor() == null ? "" : "accent")</td>
      <td class="wrap">${TransactionsPage.partitionsOf(each)}</td>
    </tr>
  @endfor
`)
