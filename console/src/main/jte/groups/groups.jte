@import io.penstock.console.groups.GroupPage
@import io.penstock.console.groups.GroupsPage
@import io.penstock.console.page.Figures
@import io.penstock.operations.text.Text
@import io.penstock.console.page.Section
@param GroupsPage page
@template.parts.heading(title = "Groups", note = "Lag is the records that a group has yet to commit.")
<div id="summary" data-live="5">
  @for(var gap : page.gaps())
    <p class="notice warn"><strong>Some groups may be missing.</strong> ${gap.detail()}</p>
  @endfor
  @if(page.unmeasured() > 0)
    <p class="notice bad"><strong>The lag of ${Figures.count(page.unmeasured(), "group")} is not known.</strong> A leader did not answer: see <a href="${Section.CLUSTER.url()}">the cluster</a>.</p>
  @endif
  @if(!page.all().isEmpty())
    <div class="figures">
      @template.parts.figure(label = "All", value = Figures.count(page.all().size(), "group"))
      @template.parts.figure(label = "Behind", value = Figures.count(page.behind(), "group"))
      @template.parts.figure(label = "Behind, with no consumer", value = Figures.count(page.stoppedBehind(), "group"), tone = page.stoppedBehind() > 0 ? "warn" : "")
    </div>
  @endif
</div>
@template.parts.listing(listing = page.groups(), live = 5,
  advice = @`A group appears once a consumer joins it or commits. You see those that you may describe.`,
  rows = @`
  @for(var group : page.groups().rows())
    <tr>
      <th scope="row" class="wrap"><a href="${GroupPage.url(group.group())}">${GroupPage.label(group.group())}</a></th>
      <td class="number">${Figures.count(group.lag(), "record")}</td>
      <td>@template.parts.badge(text = group.state(), tone = GroupPage.tone(group.state()))</td>
      <td>${Text.escape(group.type())}</td>
      <td class="wrap muted">${page.topicsOf(group)}</td>
    </tr>
  @endfor
`)
