package io.penstock.cli.admin;

import io.penstock.operations.access.AclRules;
import io.penstock.operations.access.AclRules.Operation;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.acl.AclBinding;
import picocli.CommandLine.Option;

/** The options that spell out a set of ACLs. */
final class AclOptions {
  @Option(
      names = "--principal",
      required = true,
      paramLabel = "NAME",
      description = "Whom the rules are for: alice, or in full User:alice.")
  String principal = "";

  @Option(names = "--topic", paramLabel = "NAME", description = "A topic, or * for all.")
  List<String> topics = new ArrayList<>();

  @Option(names = "--group", paramLabel = "NAME", description = "A group, or * for all.")
  List<String> groups = new ArrayList<>();

  @Option(
      names = "--transactional-id",
      paramLabel = "NAME",
      description = "A transactional id, or * for all.")
  List<String> transactionalIds = new ArrayList<>();

  @Option(names = "--cluster", description = "The cluster itself.")
  boolean cluster;

  @Option(names = "--prefix", description = "Match every name that starts with NAME.")
  boolean prefix;

  @Option(
      names = "--operation",
      split = ",",
      paramLabel = "OPERATION",
      description = "One of ${COMPLETION-CANDIDATES}.")
  List<Operation> operations = new ArrayList<>();

  @Option(
      names = "--producer",
      description = "Write and describe the topics and transactional ids.")
  boolean producer;

  @Option(names = "--consumer", description = "Read and describe the topics, and read the groups.")
  boolean consumer;

  @Option(names = "--deny", description = "Forbid rather than allow.")
  boolean deny;

  @Option(names = "--host", paramLabel = "ADDRESS", description = "Only from this IP address.")
  String host = "*";

  List<AclBinding> bindings() {
    return new AclRules(
            principal,
            topics,
            groups,
            transactionalIds,
            cluster,
            prefix,
            operations,
            producer,
            consumer,
            deny,
            host)
        .bindings();
  }
}
