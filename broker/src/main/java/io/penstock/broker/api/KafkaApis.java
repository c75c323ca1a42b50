package io.penstock.broker.api;

import io.penstock.broker.config.Settings;
import io.penstock.broker.group.GroupConfigs;
import io.penstock.broker.live.LiveSettings;
import io.penstock.broker.metadata.ClusterSettings;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.broker.network.Apis;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.quota.ClientQuotas;
import io.penstock.broker.security.Authorizer;
import io.penstock.broker.security.SecuritySettings;
import io.penstock.storage.folder.DataFolder;
import org.apache.kafka.common.message.AddRaftVoterRequestData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeQuorumRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.ListConfigResourcesRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.RemoveRaftVoterRequestData;
import org.apache.kafka.common.message.UnregisterBrokerRequestData;
import org.apache.kafka.common.protocol.ApiKeys;

/** The handlers of Kafka's APIs for records, topics, configs, access and the cluster. */
public final class KafkaApis implements AutoCloseable {
  private final Settings settings;
  private final MetadataService metadata;
  private final Authorizer authorizer;
  private final Workers workers = new Workers();

  public KafkaApis(Settings settings, MetadataService metadata, Authorizer authorizer) {
    this.settings = settings;
    this.metadata = metadata;
    this.authorizer = authorizer;
  }

  /** Registers every handler of this package. */
  public void register(
      Apis apis, Partitions partitions, DataFolder folder, LiveSettings live, ClientQuotas quotas) {
    registerDiscovery(apis);
    registerRecords(apis, partitions, folder);
    registerTopics(apis, live, quotas);
    registerAccess(apis);
    registerCluster(apis);
  }

  /** Waits for the work in hand. Close the connections first. */
  @Override
  public void close() {
    workers.close();
  }

  private void registerDiscovery(Apis apis) {
    boolean autoCreate = settings.get(ApiSettings.AUTO_CREATE_TOPICS);
    apis.register(
        ApiKeys.API_VERSIONS, ApiVersionsRequestData.class, new ApiVersionsHandler(apis, metadata));
    apis.register(
        ApiKeys.METADATA,
        MetadataRequestData.class,
        new MetadataHandler(metadata, authorizer, autoCreate));
    apis.register(
        ApiKeys.DESCRIBE_TOPIC_PARTITIONS,
        DescribeTopicPartitionsRequestData.class,
        new DescribeTopicPartitionsHandler(metadata, authorizer));
    apis.register(
        ApiKeys.DESCRIBE_CLUSTER,
        DescribeClusterRequestData.class,
        new DescribeClusterHandler(metadata, authorizer));
  }

  private void registerRecords(Apis apis, Partitions partitions, DataFolder folder) {
    var access = new PartitionAccess(metadata, partitions, authorizer);
    apis.register(ApiKeys.PRODUCE, ProduceRequestData.class, new ProduceHandler(access));
    apis.register(
        ApiKeys.FETCH, FetchRequestData.class, new FetchHandler(access, workers, settings));
    apis.register(
        ApiKeys.LIST_OFFSETS,
        ListOffsetsRequestData.class,
        new ListOffsetsHandler(access, workers));
    apis.register(
        ApiKeys.OFFSET_FOR_LEADER_EPOCH,
        OffsetForLeaderEpochRequestData.class,
        new OffsetForLeaderEpochHandler(access));
    apis.register(
        ApiKeys.DESCRIBE_PRODUCERS,
        DescribeProducersRequestData.class,
        new DescribeProducersHandler(access, workers));
    apis.register(
        ApiKeys.DELETE_RECORDS, DeleteRecordsRequestData.class, new DeleteRecordsHandler(access));
    apis.register(
        ApiKeys.DESCRIBE_LOG_DIRS,
        DescribeLogDirsRequestData.class,
        new DescribeLogDirsHandler(folder, partitions, authorizer));
  }

  private void registerTopics(Apis apis, LiveSettings live, ClientQuotas quotas) {
    boolean mayDelete = settings.get(ApiSettings.DELETE_TOPICS);
    apis.register(
        ApiKeys.CREATE_TOPICS,
        CreateTopicsRequestData.class,
        new CreateTopicsHandler(
            metadata, authorizer, quotas, settings.get(ClusterSettings.NUM_PARTITIONS)));
    apis.register(
        ApiKeys.DELETE_TOPICS,
        DeleteTopicsRequestData.class,
        new DeleteTopicsHandler(metadata, authorizer, quotas, mayDelete));
    apis.register(
        ApiKeys.CREATE_PARTITIONS,
        CreatePartitionsRequestData.class,
        new CreatePartitionsHandler(metadata, authorizer, quotas));
    var configs = new DescribeConfigsHandler(metadata, authorizer, live);
    apis.register(ApiKeys.DESCRIBE_CONFIGS, DescribeConfigsRequestData.class, configs::describe);
    apis.register(
        ApiKeys.LIST_CONFIG_RESOURCES, ListConfigResourcesRequestData.class, configs::list);
    var changes =
        new AlterConfigsHandler(metadata, new GroupConfigs(settings, metadata), live, authorizer);
    apis.register(ApiKeys.ALTER_CONFIGS, AlterConfigsRequestData.class, changes::replace);
    apis.register(
        ApiKeys.INCREMENTAL_ALTER_CONFIGS, IncrementalAlterConfigsRequestData.class, changes::edit);
  }

  private void registerAccess(Apis apis) {
    var acls = new AclsHandler(metadata, authorizer, settings.get(SecuritySettings.ACLS_ENABLED));
    apis.register(ApiKeys.DESCRIBE_ACLS, DescribeAclsRequestData.class, acls::describe);
    apis.register(ApiKeys.CREATE_ACLS, CreateAclsRequestData.class, acls::create);
    apis.register(ApiKeys.DELETE_ACLS, DeleteAclsRequestData.class, acls::delete);
    var users = new ScramCredentialsHandler(metadata, authorizer);
    apis.register(
        ApiKeys.DESCRIBE_USER_SCRAM_CREDENTIALS,
        DescribeUserScramCredentialsRequestData.class,
        users::describe);
    apis.register(
        ApiKeys.ALTER_USER_SCRAM_CREDENTIALS,
        AlterUserScramCredentialsRequestData.class,
        users::alter);
    var quotas = new ClientQuotasHandler(metadata, authorizer);
    apis.register(
        ApiKeys.DESCRIBE_CLIENT_QUOTAS, DescribeClientQuotasRequestData.class, quotas::describe);
    apis.register(ApiKeys.ALTER_CLIENT_QUOTAS, AlterClientQuotasRequestData.class, quotas::alter);
  }

  private void registerCluster(Apis apis) {
    var moves = new ReassignmentsHandler(metadata, authorizer);
    var quorum = new QuorumHandler(metadata, authorizer);
    apis.register(
        ApiKeys.ELECT_LEADERS,
        ElectLeadersRequestData.class,
        new ElectLeadersHandler(metadata, authorizer));
    apis.register(
        ApiKeys.ALTER_PARTITION_REASSIGNMENTS,
        AlterPartitionReassignmentsRequestData.class,
        moves::alter);
    apis.register(
        ApiKeys.LIST_PARTITION_REASSIGNMENTS,
        ListPartitionReassignmentsRequestData.class,
        moves::list);
    apis.register(ApiKeys.DESCRIBE_QUORUM, DescribeQuorumRequestData.class, quorum::describe);
    apis.register(ApiKeys.ADD_RAFT_VOTER, AddRaftVoterRequestData.class, quorum::addVoter);
    apis.register(ApiKeys.REMOVE_RAFT_VOTER, RemoveRaftVoterRequestData.class, quorum::removeVoter);
    apis.register(ApiKeys.UNREGISTER_BROKER, UnregisterBrokerRequestData.class, quorum::unregister);
  }
}
