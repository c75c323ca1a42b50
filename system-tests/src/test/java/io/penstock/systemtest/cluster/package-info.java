/**
 * Clusters under faults and under an operator's hands. A {@code Workload} writes and reads on
 * threads of its own and keeps a {@code History}, which {@code HistoryChecker} then judges. A
 * {@code TransactionLoad} and a {@code TransactionChecker} do the same for transactions.
 */
package io.penstock.systemtest.cluster;
