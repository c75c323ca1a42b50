@import io.penstock.console.cluster.ClusterPage
@import io.penstock.console.page.Figures
@param ClusterPage page
@template.parts.heading(title = "Cluster", note = page.status().clusterId())
<div id="figures" class="figures" data-live="2">
  @template.parts.figure(label = "Partitions", value = Figures.number(page.status().partitions()))
</div>
<h2>Brokers</h2>
@template.parts.listing(listing = page.brokers(), live = 2, rows = @`
  @for(var broker : page.brokers().rows())
    <tr>
      <td class="number">${broker.id()}</td>
      <td>@template.parts.badge(text = broker.state(), tone = broker.address() == null ? "bad" : "good")</td>
      <td>${broker.address()}</td>
      <td class="number">${Figures.number(broker.replicas())}</td>
    </tr>
  @endfor
`)
