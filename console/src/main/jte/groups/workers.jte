@import io.penstock.console.groups.GroupPage
@import io.penstock.console.page.Figures
@import io.penstock.console.page.Section
@import io.penstock.operations.text.Text
@param GroupPage.OfWorkers page
!{var group = page.group();}
@template.parts.heading(title = GroupPage.label(group.group()), parent = "Groups", parentUrl = Section.GROUPS.url(),
  note = "Its members share work, not partitions, so it has no offsets and no lag.", actions = @`
  <a class="button danger" href="${GroupPage.url("delete", group.group())}">Delete</a>
`)
<div id="summary" class="figures" data-live="2">
  @template.parts.figure(label = "State", value = group.state(), note = Figures.count(group.members(), "member"), tone = GroupPage.tone(group.state()))
  @template.parts.figure(label = "Kind", value = Text.escape(group.type()), note = "the group's protocol")
</div>
<h2>Workers</h2>
@template.parts.listing(listing = page.workers(), live = 2, advice = @`The group is stopped.`, rows = @`
  @for(var worker : page.workers().rows())
    <tr>
      <th scope="row" class="wrap">${Text.escape(worker.clientId())}</th>
      <td>${Text.escape(worker.url() == null ? worker.host().replaceFirst("^/", "") : worker.url())}</td>
      <td>${worker.role() == null ? Figures.UNKNOWN : worker.role()}</td>
      <td class="wrap">${GroupPage.some(worker.connectors(), 50)}</td>
      <td class="wrap">${GroupPage.some(worker.tasks(), 50)}</td>
    </tr>
  @endfor
`)
