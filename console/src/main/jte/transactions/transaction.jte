@import io.penstock.console.groups.GroupPage
@import io.penstock.console.page.Figures
@import io.penstock.console.page.Section
@import io.penstock.console.topics.PartitionsPage
@import io.penstock.console.transactions.TransactionPage
@param TransactionPage page
!{var txn = page.transaction();}
<div id="summary" data-live="2">
  @template.parts.heading(title = GroupPage.label(txn.id()), parent = "Transactions", parentUrl = Section.TRANSACTIONS.url(), actions = @`
    @if(page.canAbort())<a class="button danger" href="${TransactionPage.abortUrl(txn.id())}">Abort</a>@endif
  `)
  <div class="figures">
    @template.parts.figure(label = "State", value = txn.state().toString())
    @template.parts.figure(label = "Open for", value = Figures.duration(txn.openFor()), note = "times out after " + Figures.duration(txn.timeout()))
    @template.parts.figure(label = "Producer", value = "Epoch " + txn.producerEpoch(), note = "id " + txn.producerId())
    @template.parts.figure(label = "Coordinator", value = "Broker " + txn.coordinator())
  </div>
</div>
<h2>Partitions that it holds</h2>
@template.parts.listing(listing = page.partitions(), live = 2, advice = @`This id holds no reader back.`, rows = @`
  @for(var partition : page.partitions().rows())
    <tr>
      <th scope="row"><a href="${PartitionsPage.url(partition)}#partition-${partition.partition()}">${partition.toString()}</a></th>
      <td class="number">${Figures.count(page.held().get(partition), "record")}</td>
      <td><a href="${Section.GROUPS.url().with("q", partition.topic())}">Show</a></td>
    </tr>
  @endfor
`)
