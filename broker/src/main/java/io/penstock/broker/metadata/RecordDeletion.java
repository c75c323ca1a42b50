package io.penstock.broker.metadata;

/**
 * A partition's last DeleteRecords. A follower may be elected before it has seen the new start.
 *
 * @param beforeOffset the log start that was answered
 * @param leaderEpoch the epoch in which it was. Records of later epochs are not meant, even if a
 *     loss of data has given them lower offsets.
 */
public record RecordDeletion(long beforeOffset, int leaderEpoch) {
  public static final RecordDeletion NONE = new RecordDeletion(0, -1);
}
