@import io.penstock.console.page.Figures
@import io.penstock.console.page.Url
@import io.penstock.console.topics.PartitionsPage
@import io.penstock.console.transactions.TransactionsPage
@import org.apache.kafka.common.TopicPartition
@param PartitionsPage page
!{var topic = page.topic();}
@template.topics.head(topic = topic.topic(), tab = "partitions")
<div id="figures" class="figures" data-live="3">
  @template.parts.figure(label = "Partitions", value = Figures.number(topic.partitions().size()), tone = page.unwell() == 0 ? "" : "warn",
    note = page.unwell() == 0 ? "all well" : Figures.number(page.unwell()) + " offline or short of replicas")
  @template.parts.figure(label = "Replicas", value = Figures.number(topic.partitions().getFirst().replicas().size()), note = "of each partition")
  @template.parts.figure(label = "Records", value = Figures.number(topic.records()), note = "counted by offsets")
  @template.parts.figure(label = "Size", value = Figures.size(topic.size()), note = "of one replica")
</div>
@template.parts.listing(listing = page.partitions(), live = 3, rows = @`
  @for(var partition : page.partitions().rows())
    <tr id="partition-${partition.partition()}">
      <th scope="row" class="number">
        <a href="${Url.of("topics", topic.topic(), "records").with("partition", partition.partition())}" aria-label="Records of partition ${partition.partition()}">${partition.partition()}</a>
      </th>
      <td>
        @template.parts.badge(text = PartitionsPage.state(partition), tone = PartitionsPage.tone(partition))
        !{var id = new TopicPartition(topic.topic(), partition.partition());}
        @if(page.held().containsKey(id))
          <a class="badge warn" href="${TransactionsPage.url(id)}">${Figures.count(page.held().get(id), "record")} held back</a>
        @endif
      </td>
      <td class="number">${partition.leader() == null ? "none" : "broker " + partition.leader()}</td>
      <td>${PartitionsPage.brokers(partition.replicas())}</td>
      <td>${PartitionsPage.brokers(partition.inSync())}</td>
      <td class="number">${Figures.number(partition.startOffset())}</td>
      <td class="number">${Figures.number(partition.endOffset())}</td>
      <td class="number">${Figures.number(partition.records())}</td>
      <td class="number">${Figures.size(partition.sizeBytes())}</td>
    </tr>
  @endfor
`)
