@import io.penstock.console.page.Figures
@import io.penstock.console.page.Section
@import io.penstock.console.path.AuditPage
@param AuditPage page
@template.parts.heading(title = "Audit", parent = "Fast path", parentUrl = Section.FAST_PATH.url())
@if(page.agrees())
  <p class="notice good"><strong>The counts agree.</strong> No live broker's kernel holds an object that the broker has lost track of.</p>
@else
  <p class="notice bad"><strong>The counts differ.</strong> A follower that connects during an audit can cause that, so audit again.
    If they still differ, see <code>rdma resource show</code> on that host.</p>
@endif
<div class="table" tabindex="0" role="region" aria-label="counts">
  <table>
    <thead>
    <tr><th scope="col">Broker</th><th scope="col">Objects</th><th scope="col" class="number">Ledger</th><th scope="col" class="number">Kernel</th></tr>
    </thead>
    <tbody>
    @for(var count : page.counts())
      <tr>
        <th scope="row">${count.broker()}</th>
        <td>${count.kind().replace('_', ' ')} @if(count.differs())@template.parts.badge(text = "differs", tone = "bad")@endif</td>
        <td class="number">${Figures.number(count.ledger())}</td>
        <td class="number">${Figures.number(count.kernel())}</td>
      </tr>
    @endfor
    </tbody>
  </table>
</div>
