package io.penstock.broker.replication.simulation;

/** A rule to break on purpose, to show that the simulation would notice. */
enum Sabotage {
  NONE,
  /** A follower keeps its tail, whatever the leader says about epochs. */
  KEEP_DIVERGENT_TAIL,
  /** With {@code flush.messages=1}, a follower reports records that are not on its disk. */
  REPORT_BEFORE_FLUSH,
  /** A broker that crashed says that it stopped cleanly. */
  HIDE_CRASH,
  /** A new leader answers offset queries at once. */
  ANSWER_BEFORE_CATCHING_UP,
  /** A leader counts a replica as gone as soon as it has asked the controller to remove it. */
  SHRINK_WITHOUT_CONTROLLER,
  /** A leader goes on committing while eligible replicas are out of sync. */
  COMMIT_BELOW_MINIMUM,
  /** A broker that lost its page cache says that only its process was killed. */
  HIDE_POWER_LOSS
}
