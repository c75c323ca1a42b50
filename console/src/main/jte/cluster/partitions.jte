@import io.penstock.console.cluster.Checkup
@import io.penstock.console.page.Listing
@import io.penstock.console.topics.PartitionsPage
@import io.penstock.operations.cluster.ClusterStatus
@import org.apache.kafka.common.TopicPartition
@param Checkup now
@param Listing<ClusterStatus.Unhealthy> partitions
@template.parts.listing(listing = partitions, rows = @`
  @for(var partition : partitions.rows())
    !{var topic = PartitionsPage.url(new TopicPartition(partition.topic(), partition.partition()));}
    <tr>
      <td><a href="${topic}#partition-${partition.partition()}">${partition.topic()}-${partition.partition()}</a></td>
      <td>
        @if(Checkup.isOffline(partition))
          @template.parts.badge(text = "offline", tone = "bad")
        @elseif(now.refusesWrites(partition))
          @template.parts.badge(text = "refuses acks=all", tone = "bad")
        @else
          @template.parts.badge(text = "short of replicas", tone = "warn")
        @endif
      </td>
      <td>${Checkup.isOffline(partition) ? 0 : partition.inSync().size()} of ${partition.replicas().size()}</td>
      <td>
        @for(int broker : now.missing(partition))
          <div><a href="#broker-${broker}">Broker ${broker}</a> <span class="muted">${now.isLost(broker) ? "is down" : "is behind"}</span></div>
        @endfor
      </td>
    </tr>
  @endfor
`)
