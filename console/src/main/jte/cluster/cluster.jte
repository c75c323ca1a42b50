@import io.penstock.console.cluster.ClusterPage
@import io.penstock.console.page.Figures
@import io.penstock.console.page.Url
@param ClusterPage page
!{var now = page.now();}
!{long up = now.brokers().stream().filter(now::isUp).count();}
!{boolean current = now.isCurrent();}
@template.parts.heading(title = "Cluster", note = now.known().status().clusterId())

<div id="problems" data-live="1">
  @for(var problem : page.problems())
    <p class="notice ${problem.grave() ? "bad" : "warn"}">
      <strong>${problem.title()}.</strong> ${problem.detail()}
      @for(var pointer : problem.pointers())
        <a href="#${pointer.id()}">${pointer.label()}</a>
      @endfor
    </p>
  @else
    <p class="notice good"><strong>All is well.</strong> Every broker is up, and every partition has all its replicas in sync.</p>
  @endfor
</div>

<div id="figures" class="figures" data-live="1">
  @template.parts.figure(label = "Brokers up", value = up + " of " + now.brokers().size(), tone = up == now.brokers().size() ? "" : up == 0 ? "bad" : "warn")
  @template.parts.figure(label = "Voters up", value = now.voters().isEmpty() ? Figures.UNKNOWN : now.votersUp() + " of " + now.voters().size(),
    tone = now.lacksMajority() ? "bad" : now.votersUp() < now.voters().size() ? "warn" : "")
  @template.parts.figure(label = "Partitions", value = Figures.number(now.known().status().partitions()))
  @template.parts.figure(label = "Offline", value = current ? Figures.number(now.offline().size()) : Figures.UNKNOWN,
    tone = current && !now.offline().isEmpty() ? "bad" : "")
  @template.parts.figure(label = "Short of replicas", value = current ? Figures.number(now.underReplicated().size()) : Figures.UNKNOWN,
    tone = current && !now.underReplicated().isEmpty() ? "warn" : "")
  @template.parts.figure(label = "Stored", value = Figures.size(current ? now.stored() : null))
</div>

<div class="columns">
  @template.parts.plot(plot = page.throughput(), meaning = "Records that became readable, on any transport, without internal topics.")
  @template.parts.plot(plot = page.latency(), meaning = "Round trip of a small request over TCP, from the console to each broker.")
</div>

<h2>Brokers</h2>
<div id="brokers" data-live="1">
  @template.cluster.brokers(now = now)
</div>

<div id="partitions" data-live="1">
  @if(current && !page.partitions().rows().isEmpty())
    <h2>Partitions that need attention</h2>
    @template.cluster.partitions(now = now, partitions = page.partitions())
  @endif
</div>

<div id="activity" class="columns" data-live="1">
  <section>
    <h2>Busiest topics</h2>
    @if(page.busiest().isEmpty())
      @template.parts.empty(title = current ? "No records are arriving" : "Not known", advice = @`The topics with the most records a second are listed here.`)
    @else
      <div class="table">
        <table>
          <thead><tr><th scope="col">Topic</th><th scope="col" class="number">Throughput</th></tr></thead>
          <tbody>
          @for(var topic : page.busiest())
            <tr>
              <td><a href="${Url.of("topics", topic.getKey())}">${topic.getKey()}</a></td>
              <td class="number">${Figures.count(topic.getValue(), "record")}/s</td>
            </tr>
          @endfor
          </tbody>
        </table>
      </div>
    @endif
  </section>
  <section id="events">
    <h2>What happened</h2>
    @if(page.events().isEmpty())
      @template.parts.empty(title = "Nothing so far", advice = @`Brokers that come and go while you watch are listed here.`)
    @else
      <div class="table">
        <table>
          <thead><tr><th scope="col">Change</th><th scope="col" class="number">Seen</th></tr></thead>
          <tbody>
          @for(var event : page.events())
            <tr><td>${event.text()}</td><td class="number muted" title="${Figures.time(event.time())}">${event.age()} ago</td></tr>
          @endfor
          </tbody>
        </table>
      </div>
    @endif
  </section>
</div>
