package io.penstock.broker.metadata;

import java.util.List;

/**
 * What is known of a partition's replicas beyond its in-sync set, as in Kafka's KIP-966. It is
 * empty below {@link MetadataLevel#SECOND}.
 *
 * @param eligible replicas that left the set as it fell below its minimum, or since. The watermark
 *     has stood still from then on, so each has every committed record and may lead.
 * @param lastKnown replicas that would be eligible, but for an unclean restart
 * @param intact those suspects and last known replicas whose machine kept running, and with it the
 *     page cache
 */
public record Eligibility(List<Integer> eligible, List<Integer> lastKnown, List<Integer> intact) {
  public static final Eligibility NONE = new Eligibility(List.of(), List.of(), List.of());

  public Eligibility {
    eligible = List.copyOf(eligible);
    lastKnown = List.copyOf(lastKnown);
    intact = List.copyOf(intact);
  }

  /** Whether replicas outside the in-sync set are remembered, which forbids any commit. */
  public boolean holdsWatermark() {
    return !eligible.isEmpty() || !lastKnown.isEmpty();
  }
}
