@import io.penstock.console.page.Figures
@import io.penstock.console.page.Section
@import io.penstock.console.path.AuditPage
@param AuditPage page
@template.parts.heading(title = "Audit", parent = "Fast path", parentUrl = Section.FAST_PATH.url())
@if(page.agrees())
  <p class="notice good"><strong>Nothing has leaked.</strong> Each live broker counts what its kernel does.</p>
@else
  <p class="notice bad"><strong>The counts differ.</strong> A follower that connects during an audit can cause that, so audit again.
    If they still differ, see <code>rdma resource show</code> on that host.</p>
@endif
<div class="table" tabindex="0" role="region" aria-label="counts">
  <table>
    <thead>
    <tr><th scope="col">Broker</th><th scope="col">Kind</th><th scope="col" class="number">Its ledger</th><th scope="col" class="number">Its kernel</th></tr>
    </thead>
    <tbody>
    @for(var count : page.counts())
      <tr>
        <th scope="row">${count.broker()}</th>
        <td>${count.kind().replace('_', ' ')} @if(count.differs())@template.parts.badge(text = "differs", tone = "bad")@endif</td>
        <td class="number">${Figures.count(count.ledger(), "object")}</td>
        <td class="number">${Figures.count(count.kernel(), "object")}</td>
      </tr>
    @endfor
    </tbody>
  </table>
</div>
