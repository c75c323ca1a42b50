@import io.penstock.console.groups.GroupPage
@import io.penstock.console.page.Figures
@import io.penstock.console.path.FastPathPage
@import io.penstock.operations.path.ClientTransport
@import io.penstock.operations.text.Text
@import java.time.Duration
@param FastPathPage page
!{long fellBack = page.count(ClientTransport.Verdict.FELL_BACK); long copied = page.count(ClientTransport.Verdict.COPIED);}
@template.parts.heading(title = "Fast path", note = "On shm and rdma, clients read and write the broker's memory. On tcp they send requests.")
<div id="summary" data-live="3">
  @for(var broker : page.brokers())
    @if(broker.survey() == null)
      <p class="notice bad"><strong>Broker ${broker.id()} is left out.</strong> ${broker.silence()}</p>
    @endif
    @if(broker.has("quarantined"))
      <p class="notice warn"><strong>Broker ${broker.id()} has ${Figures.count(broker.count("quarantined"), "object")} in quarantine.</strong>
        The device refused to destroy them. The broker tries again every second, and reopens the device if that gains nothing.</p>
    @endif
    @if(broker.has("abandoned"))
      <p class="notice bad"><strong>Broker ${broker.id()} has abandoned ${Figures.count(broker.count("abandoned"), "object")}.</strong>
        The kernel may hold them until the broker restarts.</p>
    @endif
  @endfor
  <div class="figures">
    @template.parts.figure(label = "Fast connections", value = Figures.number(page.count(ClientTransport.Verdict.FAST)), note = page.fastTransports())
    @template.parts.figure(label = "Slowed connections", value = Figures.number(fellBack + copied), tone = fellBack + copied > 0 ? "warn" : "",
      note = Figures.number(fellBack) + " fell back, " + Figures.number(copied) + " under a quota")
    @template.parts.figure(label = "Connections set to tcp", value = Figures.number(page.count(ClientTransport.Verdict.CHOSE_TCP)), note = "of Penstock's clients")
    @template.parts.figure(label = "Stock connections", value = Figures.number(page.count(ClientTransport.Verdict.STOCK)), note = "of Kafka's clients")
  </div>
  <h2>What the brokers hold for rdma</h2>
  <div class="table" tabindex="0" role="region" aria-label="brokers">
    <table>
      <thead>
      <tr>
        <th scope="col">Broker</th>
        <th scope="col">Leased, of the pinned budget</th>
        <th scope="col" class="number">Registered</th>
        <th scope="col" class="number">Queue pairs</th>
        <th scope="col" class="number">Regions</th>
        <th scope="col" class="number">In quarantine</th>
      </tr>
      </thead>
      <tbody>
      @for(var broker : page.brokers())
        <tr>
          <th scope="row">${broker.id()}</th>
          <td>
            @if(broker.survey() == null)
              ${Figures.UNKNOWN}
            @else
              !{var facts = broker.survey().facts();}
              <meter max="${facts.budgetBytes()}" low="${facts.budgetBytes() / 4 * 3}" high="${facts.budgetBytes() / 10 * 9}" optimum="0" value="${facts.leasedBytes()}" aria-hidden="true"></meter>
              ${Figures.bytes(facts.leasedBytes())} of ${Figures.bytes(facts.budgetBytes())}
              @if(facts.leasedBytes() > facts.budgetBytes() / 4 * 3)
                <p class="wrap"><small>For more, ${facts.howToRaiseBudget()}.</small></p>
              @endif
            @endif
          </td>
          <td class="number">${Figures.bytes(broker.count("pinned_bytes"))}</td>
          <td class="number">${Figures.number(broker.count("queue_pairs"))}</td>
          <td class="number">${Figures.number(broker.count("regions"))}</td>
          <td class="number">${Figures.count(broker.count("quarantined"), "object")}</td>
        </tr>
      @endfor
      </tbody>
    </table>
  </div>
</div>
<form class="pager" method="post" action="/fast-path/audit">
  <span class="muted">An audit sets these counts beside the kernel's. It holds up new grants while it runs.</span>
  <button>Audit</button>
</form>
<h2>Readers and writers</h2>
@template.parts.listing(listing = page.clients(), live = 3, advice = @`A client appears here once it reads or writes records.`, rows = @`
  @for(var each : page.clients().rows())
    !{var client = each.client();}
    <tr>
      <th scope="row" class="wrap">
        <strong><bdi>${GroupPage.label(client.clientId())}</bdi></strong>
        @template.parts.badge(text = FastPathPage.label(each), tone = FastPathPage.tone(each))
        @for(var cause : each.causes())
          <div><bdi>${Text.escape(cause.what())}</bdi> <span class="muted">${cause.remedy()}</span></div>
        @endfor
        <div><small><bdi>${Text.escape(client.principal())}</bdi> at ${client.address()} · <bdi>${Text.escape(each.software())}</bdi>@if(client.queuePair() >= 0) · queue pair ${client.queuePair()}@endif</small></div>
      </th>
      <td class="number">${each.broker()}</td>
      <td class="number">${Figures.bytes(client.pinnedBytes())}</td>
      <td class="number">${Figures.duration(Duration.ofMillis(client.ageMs()))}</td>
    </tr>
  @endfor
`)
