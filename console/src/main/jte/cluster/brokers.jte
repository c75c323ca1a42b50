@import io.penstock.console.cluster.Checkup
@import io.penstock.console.page.Figures
@import java.util.Objects
@param Checkup now
<div class="table" tabindex="0" role="region" aria-label="brokers">
  <table>
    <thead>
    <tr>
      <th scope="col">Broker</th>
      <th scope="col">State</th>
      <th scope="col">Address</th>
      <th scope="col">Quorum</th>
      <th scope="col" class="number">Leads</th>
      <th scope="col" class="number">Replicas</th>
      <th scope="col" class="number">Stored</th>
      <th scope="col" class="number">Disk free</th>
      <th scope="col" class="number">Round trip</th>
    </tr>
    </thead>
    <tbody>
    @for(var broker : now.brokers())
      !{Double roundTripMs = now.roundTripMs().get(broker.id());}
      <tr id="broker-${broker.id()}">
        <th scope="row">${broker.id()}</th>
        <td>@template.parts.badge(text = now.state(broker), tone = now.isUp(broker) ? "good" : "bad")</td>
        <td>
          ${Objects.requireNonNullElse(broker.address(), Figures.UNKNOWN)}
          @if(broker.rack() != null)<span class="muted">in ${broker.rack()}</span>@endif
        </td>
        <td>${Objects.requireNonNullElse(broker.quorum(), Figures.UNKNOWN)}</td>
        <td class="number">${Figures.count(broker.leaders(), "partition")}</td>
        <td class="number">${Figures.number(broker.replicas())}</td>
        <td class="number">${Figures.size(broker.sizeBytes())}</td>
        <td class="number">${Figures.size(broker.diskFreeBytes())}</td>
        <td class="number">${roundTripMs == null ? Figures.UNKNOWN : Figures.millis(roundTripMs)}</td>
      </tr>
    @endfor
    </tbody>
  </table>
</div>
