package io.penstock.broker.metadata;

import java.util.concurrent.CompletableFuture;

/**
 * Changes who belongs to the cluster, and who votes. See {@link MetadataService} for what its
 * futures mean.
 */
public interface QuorumAdmin extends MetadataView {
  CompletableFuture<QuorumStatus> describeQuorum();

  /** Gives a vote to a running broker that has none. */
  CompletableFuture<Void> addVoter(int id);

  /** Takes a broker's vote away. If it is running, it carries on without one. */
  CompletableFuture<Void> removeVoter(int id);

  /** Forgets a broker that is stopped, holds no replica and has no vote. */
  CompletableFuture<Void> unregisterBroker(int id);
}
