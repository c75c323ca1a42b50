package io.penstock.broker.share.state;

import io.penstock.broker.share.state.ShareState.Range;
import io.penstock.broker.share.state.StateShard.Change;
import io.penstock.broker.share.state.StateShard.Stored;
import io.penstock.stress.CoordinatorRecords;
import java.util.List;
import org.apache.kafka.common.Uuid;

/** The share state topic. */
final class ShareRecordFuzz extends CoordinatorRecords<Change, StateFormat> {
  ShareRecordFuzz() {
    super(new StateFormat());
  }

  @Override
  public List<byte[]> seeds() {
    var key = new ShareKey("g", Uuid.ONE_UUID, 3);
    var ranges = List.of(new Range(5, 6, false, 2), new Range(8, 20, true, 0));
    return List.of(
        seed(new Change(key, new Stored(1, 2, 3, new ShareState(4, 5, ranges)))),
        seed(new Change(key, null)));
  }
}
