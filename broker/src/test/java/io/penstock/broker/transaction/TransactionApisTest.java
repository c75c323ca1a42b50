package io.penstock.broker.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.Broker;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AbortTransactionSpec;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.InvalidRegularExpression;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TransactionalIdAuthorizationException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Who may do what with a transactional id, and the coordinator's limits. */
class TransactionApisTest {
  private static final String LOGIN = PlainLoginModule.class.getName() + " required ";
  private static final TopicPartition PARTITION = new TopicPartition("t", 0);

  private static Broker broker;
  private static Admin root;

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    broker = Broker.start(settings(folder));
    root = Admin.create(client(broker, "root"));
    root.createTopics(
            List.of(new NewTopic("t", 1, (short) 1), new NewTopic("hidden", 1, (short) 1)))
        .all()
        .get();
    allowBob(AclOperation.WRITE, ResourceType.TOPIC, "t");
  }

  @AfterAll
  static void stop() {
    root.close();
    broker.close();
  }

  @Test
  void aProducerNeedsWriteOnItsIdAndReadOnItsGroup() throws Exception {
    try (var producer = producer(broker, "bob", "bobs")) {
      assertThatThrownBy(producer::initTransactions)
          .isInstanceOf(TransactionalIdAuthorizationException.class);
    }
    allowBob(AclOperation.DESCRIBE, ResourceType.TRANSACTIONAL_ID, "bobs");
    try (var producer = producer(broker, "bob", "bobs")) {
      assertThatThrownBy(producer::initTransactions)
          .isInstanceOf(TransactionalIdAuthorizationException.class);
    }
    AclBinding write = allowBob(AclOperation.WRITE, ResourceType.TRANSACTIONAL_ID, "bobs");
    try (var producer = producer(broker, "bob", "bobs")) {
      producer.initTransactions();
      producer.beginTransaction();
      var offsets = Map.of(PARTITION, new OffsetAndMetadata(1));
      assertThatThrownBy(() -> producer.sendOffsetsToTransaction(offsets, member("others")))
          .isInstanceOf(GroupAuthorizationException.class);
      producer.abortTransaction();

      producer.beginTransaction();
      producer.send(new ProducerRecord<>("t", "value")).get();
      root.deleteAcls(List.of(write.toFilter())).all().get();
      assertThatThrownBy(producer::commitTransaction)
          .isInstanceOf(TransactionalIdAuthorizationException.class);
    }
  }

  @Test
  void anOperatorSeesOnlyTheIdsAndTopicsThatItMayDescribe() throws Exception {
    try (var producer = producer(broker, "root", "roots");
        Admin bob = Admin.create(client(broker, "bob"))) {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>("t", "value")).get();
      producer.send(new ProducerRecord<>("hidden", "value")).get();
      assertThat(list(bob, new ListTransactionsOptions())).doesNotContain("roots");
      assertThatThrownBy(() -> bob.describeTransactions(List.of("roots")).all().get())
          .hasCauseInstanceOf(TransactionalIdAuthorizationException.class);

      allowBob(AclOperation.DESCRIBE, ResourceType.TRANSACTIONAL_ID, "roots");
      var seen = bob.describeTransactions(List.of("roots")).description("roots").get();
      assertThat(seen.topicPartitions()).containsExactly(PARTITION);
      var abort = new AbortTransactionSpec(PARTITION, seen.producerId(), (short) 0, 0);
      assertThatThrownBy(() -> bob.abortTransaction(abort).all().get())
          .hasCauseInstanceOf(ClusterAuthorizationException.class);
      producer.commitTransaction();
    }
  }

  @Test
  void aListingIsFiltered() throws Exception {
    try (var idle = producer(broker, "root", "list-idle");
        var busy = producer(broker, "root", "list-busy")) {
      idle.initTransactions();
      busy.initTransactions();
      busy.beginTransaction();
      busy.send(new ProducerRecord<>("t", "value")).get();
      long id =
          root.describeTransactions(List.of("list-idle"))
              .description("list-idle")
              .get()
              .producerId();

      assertThat(list(root, named("list-.*"))).containsExactlyInAnyOrder("list-idle", "list-busy");
      assertThat(list(root, named("list-.*").filterStates(List.of(TransactionState.ONGOING))))
          .containsExactly("list-busy");
      assertThat(list(root, named("list-.*").filterProducerIds(List.of(id))))
          .containsExactly("list-idle");
      assertThat(list(root, named("list-busy").filterOnDuration(3_600_000))).isEmpty();
      assertThatThrownBy(() -> list(root, named("(")))
          .hasCauseInstanceOf(InvalidRegularExpression.class);
    }
  }

  @Test
  void noClientChangesTheTransactionsTopic() {
    String topic = "__transaction_state";
    try (var producer = producer(broker, "root", "meddler")) {
      producer.initTransactions();
      producer.beginTransaction();
      assertThatThrownBy(() -> producer.send(new ProducerRecord<>(topic, "value")).get())
          .hasCauseInstanceOf(InvalidTopicException.class);
    }
    var abort = new AbortTransactionSpec(new TopicPartition(topic, 0), 1, (short) 0, 0);
    assertThatThrownBy(() -> root.abortTransaction(abort).all().get())
        .hasCauseInstanceOf(InvalidTopicException.class);
    assertThatThrownBy(() -> root.deleteTopics(List.of(topic)).all().get())
        .hasCauseInstanceOf(InvalidRequestException.class);
    assertThatThrownBy(
            () -> root.createPartitions(Map.of(topic, NewPartitions.increaseTo(9))).all().get())
        .hasCauseInstanceOf(InvalidRequestException.class);
  }

  @Test
  void aTimeoutBeyondTheBrokersLimitIsRefused() {
    Map<String, Object> settings = client(broker, "root");
    settings.putAll(Map.of("transactional.id", "slow", "transaction.timeout.ms", 900_001));
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      assertThatThrownBy(producer::initTransactions)
          .hasMessageContaining("transaction.max.timeout.ms");
    }
  }

  @Test
  void anIdleIdIsForgotten(@TempDir Path folder) throws Exception {
    Map<String, String> settings = settings(folder);
    settings.put("transactional.id.expiration.ms", "1");
    settings.put("transaction.remove.expired.transaction.cleanup.interval.ms", "20");
    try (Broker forgetful = Broker.start(settings);
        Admin admin = Admin.create(client(forgetful, "root"))) {
      admin.fenceProducers(List.of("brief")).all().get();
      await().until(() -> list(admin, new ListTransactionsOptions()).isEmpty());
    }
  }

  private static Map<String, String> settings(Path folder) {
    Map<String, String> settings = new HashMap<>();
    settings.put("log.dirs", folder.toString());
    settings.put("listeners", "SASL_PLAINTEXT://127.0.0.1:0");
    settings.put("sasl.enabled.mechanisms", "PLAIN");
    settings.put(
        "listener.name.sasl_plaintext.plain.sasl.jaas.config",
        LOGIN + "user_root=\"secret\" user_bob=\"secret\";");
    settings.put(
        "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer");
    settings.put("super.users", "User:root");
    return settings;
  }

  private static Map<String, Object> client(Broker server, String user) {
    Map<String, Object> settings = new HashMap<>();
    settings.put("bootstrap.servers", server.bootstrapServers());
    settings.put("security.protocol", "SASL_PLAINTEXT");
    settings.put("sasl.mechanism", "PLAIN");
    settings.put("sasl.jaas.config", LOGIN + "username=\"" + user + "\" password=\"secret\";");
    return settings;
  }

  private static KafkaProducer<String, String> producer(Broker server, String user, String id) {
    Map<String, Object> settings = client(server, user);
    settings.put("transactional.id", id);
    return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
  }

  private static ConsumerGroupMetadata member(String group) {
    Map<String, Object> settings = client(broker, "bob");
    settings.put("group.id", group);
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      return consumer.groupMetadata();
    }
  }

  private static AclBinding allowBob(AclOperation operation, ResourceType type, String name)
      throws Exception {
    var binding =
        new AclBinding(
            new ResourcePattern(type, name, PatternType.LITERAL),
            new AccessControlEntry("User:bob", "*", operation, AclPermissionType.ALLOW));
    root.createAcls(List.of(binding)).all().get();
    return binding;
  }

  private static ListTransactionsOptions named(String pattern) {
    return new ListTransactionsOptions().filterOnTransactionalIdPattern(pattern);
  }

  private static List<String> list(Admin admin, ListTransactionsOptions options) throws Exception {
    return admin.listTransactions(options).all().get().stream()
        .map(TransactionListing::transactionalId)
        .toList();
  }
}
