package io.penstock.systemtest.tools;

import io.penstock.systemtest.harness.ApacheKafka;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Rig;
import java.util.Locale;

/** The scripts of Kafka 4.4 that work with Penstock, each with the class that it starts. */
public enum KafkaScript {
  ACLS("AclCommand"),
  BROKER_API_VERSIONS("BrokerApiVersionsCommand"),
  CLUSTER("ClusterTool"),
  CONFIGS("ConfigCommand"),
  CONSOLE_CONSUMER("consumer.ConsoleConsumer"),
  CONSOLE_PRODUCER("ConsoleProducer"),
  CONSOLE_SHARE_CONSUMER("consumer.ConsoleShareConsumer"),
  CONSUMER_GROUPS("consumer.group.ConsumerGroupCommand"),
  CONSUMER_PERF_TEST("ConsumerPerformance"),
  DELETE_RECORDS("DeleteRecordsCommand"),
  E2E_LATENCY("EndToEndLatency"),
  FEATURES("FeatureCommand"),
  GET_OFFSETS("GetOffsetShell"),
  GROUPS("GroupsCommand"),
  LEADER_ELECTION("LeaderElectionCommand"),
  LOG_DIRS("LogDirsCommand"),
  METADATA_QUORUM("MetadataQuorumCommand"),
  PRODUCER_PERF_TEST("ProducerPerformance"),
  REASSIGN_PARTITIONS("reassign.ReassignPartitionsCommand"),
  REPLICA_VERIFICATION("ReplicaVerificationTool"),
  SHARE_CONSUMER_PERF_TEST("ShareConsumerPerformance"),
  SHARE_GROUPS("consumer.group.ShareGroupCommand"),
  STREAMS_APPLICATION_RESET("StreamsResetter"),
  STREAMS_GROUPS("streams.StreamsGroupCommand"),
  TOPICS("TopicCommand"),
  TRANSACTIONS("TransactionsCommand"),
  VERIFIABLE_CONSUMER("VerifiableConsumer"),
  VERIFIABLE_PRODUCER("VerifiableProducer"),
  VERIFIABLE_SHARE_CONSUMER("VerifiableShareConsumer");

  private final String mainClass;

  KafkaScript(String simpleName) {
    mainClass = "org.apache.kafka.tools." + simpleName;
  }

  String fileName() {
    return "kafka-" + name().toLowerCase(Locale.ROOT).replace('_', '-') + ".sh";
  }

  /** The arguments are separated by spaces, and lack the brokers' addresses. */
  Launch launch(Rig rig, String servers, String arguments) {
    String line =
        switch (this) {
          case CLUSTER -> arguments + " --bootstrap-server " + servers;
          case REPLICA_VERIFICATION -> "--broker-list " + servers + " " + arguments;
          default -> "--bootstrap-server " + servers + " " + arguments;
        };
    return ApacheKafka.tool(rig, mainClass, line.split(" "));
  }

  /** Waits for success, and returns the output with single spaces between the words. */
  public String run(Rig rig, String servers, String arguments) {
    return launch(rig, servers, arguments).run().stdout().replaceAll("\\s+", " ");
  }
}
