package io.penstock.systemtest.resources;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PenstockClient;
import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import io.penstock.client.Transport;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.onesided.ControlChannel;
import io.penstock.link.wire.SessionApis;
import io.penstock.protocol.control.ControlReply.Client;
import io.penstock.protocol.control.ControlReply.Report;
import io.penstock.protocol.control.ControlReply.Window;
import io.penstock.protocol.control.ControlRequest.Describe;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.TransportException;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.OAuthProvider;
import io.penstock.systemtest.harness.Rig;
import io.penstock.systemtest.onesided.Payloads;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One-sided access ends with its login, and goes on when that is renewed. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class LoginScenarios {
  private static final int PAGE_BYTES = 4096;

  @RegisterExtension final Rig rig = new Rig();

  OAuthProvider provider;
  BrokerProcess broker;
  ClientRuntime ann;

  private final Transport transport;

  /** How long the logins last that are meant to expire. */
  private final int briefSeconds;

  private Admin admin;

  LoginScenarios(Transport transport, int briefSeconds) {
    this.transport = transport;
    this.briefSeconds = briefSeconds;
  }

  @BeforeAll
  void start() throws Exception {
    provider = rig.own(new OAuthProvider());
    broker = rig.broker().offer(transport);
    provider.brokerSettings().forEach(broker::set);
    String plain = "listener.name.sasl_plaintext.plain.";
    broker
        .set("listeners", "SASL_PLAINTEXT://" + broker.bootstrapServers())
        .set("sasl.enabled.mechanisms", "OAUTHBEARER,PLAIN")
        .set(plain + "connections.max.reauth.ms", plainLifetimeMs())
        .set(
            plain + "sasl.jaas.config",
            "org.apache.kafka.common.security.plain.PlainLoginModule required user_bob=\"secret\";")
        .start();
    ann = rig.own(new ClientRuntime(annsSettings()));
    admin = Admin.create(annsSettings());
    rig.own(() -> admin.close(Duration.ZERO));
  }

  @Test
  void accessEndsWithALoginUnlessItIsRenewed() throws Exception {
    Map<String, Object> settings = annsSettings();
    settings.put("penstock.transport", transport.toString());
    PenstockClient client = rig.own(new PenstockClient(settings));
    Reading renewer = new Reading(client, "renewed");
    Reading leaver = new Reading(client, "left");
    Reading keeper = new Reading(client, "kept");
    keeper.visitor.session().openRing(Visitor.RING_BYTES);
    BrokerConnection idle = rig.own(connect());
    BrokerConnection late = rig.own(connect());

    // The keeper's login is the last to end, so its end shows that the others' have passed.
    for (BrokerConnection each : List.of(idle, late, leaver.connection())) {
      logIn(each, "ann", briefSeconds);
    }
    leaver.connection().close();
    logIn(renewer.connection(), "ann", briefSeconds);
    logIn(renewer.connection(), "ann", 3600);
    assertThat(logIn(keeper.connection(), "ann", briefSeconds + 1))
        .isBetween(1L, 1000L * (briefSeconds + 2));
    Machine.await("the keeper's session to end").until(keeper.visitor::hasEnded);

    for (Reading each : List.of(renewer, leaver, keeper)) {
      try (var writer = client.openWriter(each.partition)) {
        Payloads.write(writer, 1, 2, 100);
      }
    }
    assertThat(renewer.look()).as("a renewed login's window").isNotEqualTo(renewer.before);
    if (transport == Transport.SHM) {
      assertThat(keeper.view).as("a mapping that was kept").isEqualTo(keeper.before);
      assertThat(leaver.view).as("that of a reader that left early").isEqualTo(leaver.before);
    } else {
      assertThatThrownBy(keeper::look).isInstanceOf(TransportException.class);
    }
    client.close();
    Machine.await("only the renewer to be left").until(() -> sessions().size() == 1);

    // With no session, a connection may still renew after the end, but do nothing else.
    logIn(late, "ann", 3600);
    late.call(SessionApis.initProducerId()).join();
    assertThatThrownBy(idle.call(SessionApis.initProducerId())::join)
        .hasCauseInstanceOf(NetworkException.class);
  }

  @Test
  void clientsGoOnThroughRenewalsWithNoFailedSend() throws Exception {
    admin.createTopics(List.of(new NewTopic("steady", 1, (short) 1))).all().get();
    var text = new StringSerializer();
    List<Producer<String, String>> producers =
        List.of(
            rig.own(new KafkaProducer<>(bobsSettings(Transport.TCP), text, text)),
            rig.own(new PenstockProducer<>(bobsSettings(Transport.TCP), text, text)),
            rig.own(new PenstockProducer<>(bobsSettings(transport), text, text)));
    var strings = new StringDeserializer();
    var consumer = rig.own(new PenstockConsumer<>(bobsSettings(transport), strings, strings));
    consumer.assign(List.of(new TopicPartition("steady", 0)));
    consumer.seek(new TopicPartition("steady", 0), 0);
    List<Future<?>> sends = new ArrayList<>();
    List<String> read = new ArrayList<>();

    Machine.await("every client to have renewed, and a session to outlive two logins")
        .pollInSameThread()
        .until(
            () -> {
              for (Producer<String, String> producer : producers) {
                sends.add(producer.send(new ProducerRecord<>("steady", "" + sends.size())));
              }
              consumer.poll(Duration.ZERO).forEach(record -> read.add(record.value()));
              return producers.stream().allMatch(producer -> renewals(producer.metrics()) >= 1)
                  && renewals(consumer.metrics()) >= 1
                  && sessions().stream().anyMatch(each -> each.ageMs() > 2L * plainLifetimeMs());
            });

    for (Future<?> send : sends) {
      send.get();
    }
    Machine.await("every record")
        .pollInSameThread()
        .until(
            () -> {
              consumer.poll(Duration.ZERO).forEach(record -> read.add(record.value()));
              return read.size() >= sends.size();
            });
    assertThat(read).hasSameSizeAs(sends).doesNotHaveDuplicates();
  }

  private int plainLifetimeMs() {
    return 600 * briefSeconds;
  }

  Map<String, Object> annsSettings() {
    return provider.clientSettings(broker.bootstrapServers(), "ann");
  }

  private Map<String, Object> bobsSettings(Transport chosen) {
    Map<String, Object> settings = Site.settings(broker.bootstrapServers(), Site.BOB);
    settings.put("penstock.transport", chosen.toString());
    return settings;
  }

  private static double renewals(Map<MetricName, ? extends Metric> metrics) {
    return metrics.values().stream()
        .filter(metric -> metric.metricName().name().equals("successful-reauthentication-total"))
        .mapToDouble(metric -> (Double) metric.metricValue())
        .sum();
  }

  private Node node() {
    return new Node(broker.id(), broker.host(), broker.port());
  }

  BrokerConnection connect() {
    return ann.dialer().connect(node()).join();
  }

  private List<Client> sessions() {
    try (BrokerConnection connection = connect()) {
      Report report = new ControlChannel(connection).ask(new Describe(false), Report.class).join();
      return report.clients().stream().filter(each -> !each.transport().equals("tcp")).toList();
    }
  }

  /** Logs in again by hand, which the client's own timer knows nothing of. Returns the lifetime. */
  long logIn(BrokerConnection connection, String user, int seconds) {
    connection.call(SessionApis.saslHandshake("OAUTHBEARER")).join();
    String message = "n,,\u0001auth=Bearer " + provider.token(user, seconds) + "\u0001\u0001";
    return connection
        .call(SessionApis.saslAuthenticate(message.getBytes(UTF_8)))
        .join()
        .sessionLifetimeMs();
  }

  /** A session that holds a window on a topic of its own, with one record in it. */
  private final class Reading {
    final TopicPartition partition;
    final Visitor visitor = rig.own(new Visitor(ann, node(), transport));
    final ByteBuffer view;
    final ByteBuffer before;
    private final RemoteRegion region;
    private final ReadBuffer buffer;

    Reading(PenstockClient client, String topic) throws Exception {
      partition = new TopicPartition(topic, 0);
      Uuid id = admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).topicId(topic).get();
      try (var writer = client.openWriter(partition)) {
        Payloads.write(writer, 0, 1, 100);
      }
      Window window = visitor.firstWindow(visitor.openFeed(id));
      region = visitor.attach(window.grant());
      buffer = visitor.session().endpoint().allocateReadBuffer(PAGE_BYTES);
      view = look();
      before = ByteBuffer.allocate(PAGE_BYTES).put(0, view, 0, PAGE_BYTES);
    }

    BrokerConnection connection() {
      return visitor.session().connection();
    }

    /** On shm this is the mapping itself. */
    ByteBuffer look() {
      int start = region.read(0, PAGE_BYTES, buffer, 0);
      return buffer.view().slice(start, PAGE_BYTES);
    }
  }
}
