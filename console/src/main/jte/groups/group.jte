@import io.penstock.console.groups.GroupPage
@import io.penstock.console.page.Figures
@import io.penstock.console.page.Section
@import io.penstock.console.topics.PartitionsPage
@import io.penstock.console.transactions.TransactionPage
@import io.penstock.console.transactions.TransactionsPage
@import io.penstock.operations.text.Text
@param GroupPage page
!{var lag = page.lag(); var state = page.group().state().toString();}
@template.parts.heading(title = GroupPage.label(page.id()), parent = "Groups", parentUrl = Section.GROUPS.url(), actions = @`
  <a class="button" href="${GroupPage.url("reset", page.id())}">Reset offsets</a>
  <a class="button danger" href="${GroupPage.url("delete", page.id())}">Delete</a>
`)
<div id="summary" data-live="2">
  @if(lag.unread() > 0 && page.group().count() == 0)
    <p class="notice warn"><strong>No consumer is running.</strong> The lag stays until one joins the group${page.isShared() ? "" : ", unless the application assigns partitions itself"}.</p>
  @elseif(page.isSettling())
    <p class="notice warn"><strong>The group is not settled.</strong> Some partitions may go unread until its members have their assignments.</p>
  @elseif(lag.unread() > 0)
    <p class="notice warn"><strong>No member reads ${Figures.count(lag.unread(), "partition")} with lag.</strong> The group may have stopped subscribing to that topic.</p>
  @endif
  @if(lag.held() > 0)
    <div class="notice warn">
      <strong>An open transaction holds back ${Figures.count(lag.held(), "partition")}.</strong>
      A consumer with <code>read_committed</code> reads no further there until it ends.
      @if(lag.holders().isEmpty())
        It has just ended, or you may not describe its transactional id.
      @else
        <ul class="losses">
          @for(var open : lag.holders().stream().limit(5).toList())
            <li><a href="${TransactionPage.url(open.id())}"><bdi>${GroupPage.label(open.id())}</bdi></a>, open for ${Figures.duration(open.openFor())}</li>
          @endfor
          @if(lag.holders().size() > 5)
            <li><a href="${Section.TRANSACTIONS.url()}">${Figures.number(lag.holders().size() - 5)} more</a></li>
          @endif
        </ul>
      @endif
    </div>
  @endif
  @if(lag.unmeasured() > 0)
    <p class="notice bad"><strong>The lag of ${Figures.count(lag.unmeasured(), "partition")} is not known.</strong> No leader answered: see <a href="${Section.CLUSTER.url()}">the cluster</a>.</p>
  @endif
  <div class="figures">
    @template.parts.figure(label = "Lag", value = Figures.count(lag.total(), "record"), note = lag.unmeasured() > 0 ? "at least" : "in " + Figures.count(lag.rows().size(), "partition"))
    @if(page.isShared())
      @template.parts.figure(label = "In flight", value = Figures.count(lag.inFlight(), "record"), note = "dealt, and not yet answered")
    @endif
    @template.parts.figure(label = "State", value = state, note = Figures.count(page.group().count(), "member"), tone = GroupPage.tone(state))
    @template.parts.figure(label = "Kind", value = lag.kind(), note = "the group's protocol")
  </div>
</div>
<div class="columns">
  @template.parts.plot(plot = page.lagPlot(), meaning = "Records that the group has yet to commit.")
  @template.parts.plot(plot = page.ratePlot(), meaning = "The lag grows while more is written than committed.")
</div>
<p id="since" data-live="2"><small>History since ${Figures.time(page.since())}. The console keeps up to 10 minutes, and samples while this page is in use.</small></p>
<h2>Partitions</h2>
@template.parts.listing(listing = page.partitions(), live = 2, advice = @`The group has no offsets and no assignment yet.`, rows = @`
  @for(var row : page.partitions().rows())
    <tr>
      <th scope="row">
        <a href="${PartitionsPage.url(row.partition())}#partition-${row.partition().partition()}">${row.partition().toString()}</a>
        @if(row.heldBack() > 0)
          <a class="badge warn" href="${TransactionsPage.url(row.partition())}">${Figures.count(row.heldBack(), "record")} held back</a>
        @endif
      </th>
      <td class="number">${Figures.count(row.lag(), "record")}</td>
      <td class="number">${Figures.number(row.offset())}</td>
      <td class="number">${page.isShared() ? Figures.count(row.inFlight(), "record") : Figures.number(row.end())}</td>
      <td class="wrap">@if(row.readers() == null)<span class="muted">nobody</span>@else${Text.escape(row.readers())}@endif</td>
    </tr>
  @endfor
`)
<h2>Members</h2>
@template.parts.listing(listing = page.members(), live = 2, advice = @`The group is stopped, so its offsets can be reset.`, rows = @`
  @for(var member : page.members().rows())
    <tr>
      <th scope="row" class="wrap">${Text.escape(member.clientId())}<br><small>${Text.escape(member.instanceId() == null ? member.memberId() : "static: " + member.instanceId())}</small></th>
      <td>${member.host().replaceFirst("^/", "")}</td>
      <td class="number">${Figures.count(page.lagOfMembers().get(member.memberId()), "record")}</td>
      <td class="wrap">@if(member.partitions().isEmpty())<span class="muted">none: it is idle</span>@else${GroupPage.partitionsOf(member)}@endif</td>
      <td><a href="${Section.FAST_PATH.url().with("q", member.clientId())}">Show</a></td>
    </tr>
  @endfor
`)
