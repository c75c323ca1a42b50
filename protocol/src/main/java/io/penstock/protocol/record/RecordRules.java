package io.penstock.protocol.record;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidTimestampException;

/**
 * What a topic demanded of each record when it refused a batch. These few numbers fit in a ring's
 * acknowledgement, where a list of records would not, and the writer works the list out from them.
 *
 * @param earliestMs the lowest timestamp allowed
 * @param latestMs the highest timestamp allowed
 */
public record RecordRules(boolean requireKeys, long earliestMs, long latestMs) {
  private static final String NO_KEY = "A compacted topic cannot accept a record without a key";

  /** The cause of a refusal for which single records are to blame. */
  public static final class Breach extends RuntimeException {
    private final RecordRules rules;
    private final List<RecordFault> faults;

    private Breach(RecordRules rules, List<RecordFault> faults) {
      super(rules.toString(), null, false, false);
      this.rules = rules;
      this.faults = faults;
    }

    public RecordRules rules() {
      return rules;
    }

    /** As {@link RecordRules#faultsOf}. */
    public List<RecordFault> faults() {
      return faults;
    }
  }

  /** The records that break the rules, or none if they are over {@link RecordFault#MAX_LISTED}. */
  public List<RecordFault> faultsOf(ByteBuffer buffer, int position) {
    List<RecordFault> faults = new ArrayList<>();
    scan(buffer, position, faults);
    return listed(faults);
  }

  /** The error for a batch that breaks the rules. As in Kafka, a bad timestamp decides its type. */
  ApiException refusalOf(ByteBuffer buffer, int position) {
    List<RecordFault> faults = new ArrayList<>();
    long badTimestamp = scan(buffer, position, faults);
    Breach breach = new Breach(this, listed(faults));
    return badTimestamp == Batch.NO_TIMESTAMP
        ? new InvalidRecordException(NO_KEY, breach)
        : new InvalidTimestampException(outOfRange(badTimestamp), breach);
  }

  static boolean isWithin(long timestamp, long earliestMs, long latestMs) {
    return (timestamp >= earliestMs && timestamp <= latestMs) || timestamp == Batch.NO_TIMESTAMP;
  }

  /** Collects faults up to one past the limit, and returns the last bad timestamp, if any. */
  private long scan(ByteBuffer buffer, int position, List<RecordFault> faults) {
    long badTimestamp = Batch.NO_TIMESTAMP;
    try (RecordScanner records = new RecordScanner(buffer, position)) {
      for (int index = 0; records.next(); index++) {
        boolean lacksKey = requireKeys && !records.hasKey();
        if (lacksKey || !isWithin(records.timestamp(), earliestMs, latestMs)) {
          badTimestamp = lacksKey ? badTimestamp : records.timestamp();
          if (faults.size() <= RecordFault.MAX_LISTED) {
            faults.add(new RecordFault(index, lacksKey ? NO_KEY : outOfRange(badTimestamp)));
          }
        }
      }
    }
    return badTimestamp;
  }

  private static List<RecordFault> listed(List<RecordFault> faults) {
    return faults.size() > RecordFault.MAX_LISTED ? List.of() : faults;
  }

  private String outOfRange(long timestamp) {
    return timestamp < earliestMs
        ? "Timestamp "
            + timestamp
            + " is before "
            + earliestMs
            + ", the limit of message.timestamp.before.max.ms"
        : "Timestamp "
            + timestamp
            + " is after "
            + latestMs
            + ", the limit of message.timestamp.after.max.ms";
  }
}
