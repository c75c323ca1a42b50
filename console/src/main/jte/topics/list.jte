@import io.penstock.console.page.Figures
@import io.penstock.console.page.Url
@import io.penstock.console.topics.TopicForm
@import io.penstock.console.topics.TopicListPage
@param TopicListPage page
@template.parts.heading(title = "Topics", actions = @`
  <a class="button" href="${page.url().without("page").with("internal", page.internal() ? null : "on")}">${page.internal() ? "Hide" : "Show"} internal</a>
  <a class="button primary" href="${TopicForm.CREATE}">Create topic</a>
`)
@template.parts.listing(listing = page.topics(), live = 5, advice = @`<a href="${TopicForm.CREATE}">Create the first.</a>`, rows = @`
  @for(var topic : page.topics().rows())
    <tr>
      <th scope="row" class="wrap"><a href="${Url.of("topics", topic.topic())}">${topic.topic()}</a></th>
      <td class="number">${Figures.number(topic.partitions())}</td>
      <td class="number">${topic.replicationFactor()}</td>
      <td class="number">${Figures.size(topic.sizeBytes())}</td>
      <td class="number">
        @if(topic.underReplicated() > 0)
          @template.parts.badge(text = Figures.count(topic.underReplicated(), "partition"), tone = "warn")
        @else
          <span class="muted">none</span>
        @endif
      </td>
    </tr>
  @endfor
`)
