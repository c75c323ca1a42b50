package io.penstock.systemtest.resources;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.cli.Penstock;
import io.penstock.cli.console.Console;
import io.penstock.client.PenstockClient;
import io.penstock.client.Transport;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.onesided.ControlChannel;
import io.penstock.protocol.control.ControlReply.Client;
import io.penstock.protocol.control.ControlReply.Report;
import io.penstock.protocol.control.ControlRequest;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Jvm;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import io.penstock.systemtest.onesided.CountingProxy;
import io.penstock.systemtest.onesided.Payloads;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/**
 * A broker with SASL and ACLs. On shm its disk is a small tmpfs that only it has mounted. On rdma
 * it runs as an ordinary user with 8 MiB of lockable memory.
 */
final class Site {
  static final int MIB = 1 << 20;
  static final String ADMIN = "admin";
  static final String ANN = "ann";
  static final String BOB = "bob";

  private static final String LOGIN =
      "org.apache.kafka.common.security.plain.PlainLoginModule required";

  final Rig rig;
  final Transport transport;
  final BrokerProcess broker;
  final CountingProxy proxy;
  final Admin admin;

  private final Path mountPoint;
  private final String metricsAddress = "127.0.0.1:" + Machine.freePort();
  private final Map<String, ClientRuntime> runtimes = new HashMap<>();

  Site(Rig rig, Transport transport) throws IOException {
    this.rig = rig;
    this.transport = transport;
    mountPoint = rig.newFolder("disk");
    broker = rig.broker().offer(transport);
    proxy = rig.own(new CountingProxy(broker.port()));
    broker
        .set("log.dirs", mountPoint.resolve("data"))
        .set("listeners", "SASL_PLAINTEXT://" + broker.bootstrapServers())
        .set("advertised.listeners", "SASL_PLAINTEXT://" + proxy.address())
        .set("sasl.enabled.mechanisms", "PLAIN")
        .set(
            "listener.name.sasl_plaintext.plain.sasl.jaas.config",
            LOGIN + " user_admin=\"secret\" user_ann=\"secret\" user_bob=\"secret\";")
        .set("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
        .set("metrics.listener", metricsAddress)
        .set("super.users", "User:admin")
        .set("auto.create.topics.enable", false)
        .set("log.segment.bytes", MIB)
        .set("log.retention.check.interval.ms", 500)
        .set("onesided.heartbeat.timeout.ms", transport == Transport.SHM ? 3000 : 6000);
    if (transport == Transport.SHM) {
      String mount = "mount -t tmpfs -o size=64m,mode=755 disk \"$0\" && exec \"$@\"";
      broker.adjust(
          launch ->
              launch.under(
                  "unshare", "--map-root-user", "--mount", "sh", "-c", mount, "" + mountPoint));
    } else {
      Files.setPosixFilePermissions(mountPoint, PosixFilePermissions.fromString("rwxrwxrwx"));
      broker.adjust(Site::withLittleLockedMemory);
    }
    broker.start();
    admin = Admin.create(settings(ADMIN));
    rig.own(() -> admin.close(Duration.ZERO));
    for (String user : List.of(ADMIN, ANN, BOB)) {
      runtimes.put(user, rig.own(new ClientRuntime(settings(user))));
    }
    // A login with no ACL at all would get no session on rdma, and so could try nothing.
    var lobby = new ResourcePattern(ResourceType.TOPIC, "lobby", PatternType.LITERAL);
    var all = new AccessControlEntry("User:*", "*", AclOperation.DESCRIBE, AclPermissionType.ALLOW);
    admin
        .createAcls(List.of(new AclBinding(lobby, all)))
        .all()
        .toCompletionStage()
        .toCompletableFuture()
        .join();
  }

  /** Root becomes nobody, keeping only the right to read files, for the class path's sake. */
  static void withLittleLockedMemory(Launch launch) {
    launch.under("prlimit", "--memlock=" + 8 * MIB);
    if (isRoot()) {
      asNobody(launch, "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search");
    }
  }

  static Launch asNobody(Launch launch, String... options) {
    return launch
        .under("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=KILL")
        .under(options);
  }

  static boolean isRoot() {
    return System.getProperty("user.name").equals("root");
  }

  static Map<String, Object> settings(String servers, String user) {
    return new HashMap<>(
        Map.of(
            "bootstrap.servers",
            servers,
            // These clients outlive many tests, and a refresh by age would be counted in one.
            "metadata.max.age.ms",
            "86400000",
            "security.protocol",
            "SASL_PLAINTEXT",
            "sasl.mechanism",
            "PLAIN",
            "sasl.jaas.config",
            LOGIN + " username=\"" + user + "\" password=\"secret\";"));
  }

  /** The settings of a child process, whose arguments begin as {@link #child} makes them. */
  static Map<String, Object> childSettings(String[] arguments, String user) {
    Map<String, Object> settings = settings(arguments[0] + ":" + arguments[1], user);
    settings.put("penstock.transport", arguments[2]);
    return settings;
  }

  /** The broker's host and port, and the transport. */
  String[] childArguments() {
    return new String[] {broker.host(), "" + broker.port(), transport.toString()};
  }

  Launch child(Class<?> mainClass) {
    return rig.java(mainClass, childArguments());
  }

  Map<String, Object> settings(String user) {
    return settings(broker.bootstrapServers(), user);
  }

  /** A client that uses the site's transport or fails. */
  PenstockClient client(String user) {
    Map<String, Object> settings = settings(user);
    settings.put("penstock.transport", transport.toString());
    return rig.own(new PenstockClient(settings));
  }

  Node node() {
    return new Node(broker.id(), broker.host(), broker.port());
  }

  ClientRuntime runtime(String user) {
    return runtimes.get(user);
  }

  Visitor visitor(String user) {
    return new Visitor(runtime(user), node(), transport);
  }

  /** Creates a topic that holds {@link Payloads}. */
  TopicPartition topic(String name, int records, int recordBytes) throws Exception {
    admin.createTopics(List.of(new NewTopic(name, 1, (short) 1))).all().get();
    var partition = new TopicPartition(name, 0);
    try (PenstockClient client = client(ADMIN)) {
      Payloads.write(client.openWriter(partition), 0, records, recordBytes);
    }
    return partition;
  }

  Uuid topicId(TopicPartition partition) throws Exception {
    String topic = partition.topic();
    return admin.describeTopics(List.of(topic)).topicNameValues().get(topic).get().topicId();
  }

  AclBinding allow(String user, AclOperation operation, TopicPartition partition) throws Exception {
    var acl =
        new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, partition.topic(), PatternType.LITERAL),
            new AccessControlEntry("User:" + user, "*", operation, AclPermissionType.ALLOW));
    admin.createAcls(List.of(acl)).all().get();
    return acl;
  }

  /** The top of the broker's filesystem, as this process reaches it. */
  Path disk() {
    return transport == Transport.SHM
        ? Path.of("/proc/" + broker.process().pid() + "/root" + mountPoint)
        : mountPoint;
  }

  long freeBytes() {
    return disk().toFile().getUsableSpace();
  }

  String metrics() throws IOException {
    URL page = URI.create("http://" + metricsAddress + "/metrics").toURL();
    try (InputStream text = page.openConnection(Proxy.NO_PROXY).getInputStream()) {
      return new String(text.readAllBytes(), UTF_8);
    }
  }

  Report report() {
    try (var connection = runtime(ADMIN).dialer().connect(node()).join()) {
      return new ControlChannel(connection)
          .ask(new ControlRequest.Describe(false), Report.class)
          .join();
    }
  }

  List<Client> sessions() {
    return report().clients().stream().filter(client -> !client.transport().equals("tcp")).toList();
  }

  void awaitNoSessions() {
    Machine.await("every session to end").untilAsserted(() -> assertThat(sessions()).isEmpty());
  }

  /** Runs {@code penstock connections} as the administrator. */
  String connections(String... options) {
    List<String> arguments = new ArrayList<>(List.of("connections"));
    arguments.addAll(List.of(options));
    settings(ADMIN).forEach((key, value) -> arguments.addAll(List.of("-X", key + "=" + value)));
    return penstock(arguments.toArray(String[]::new));
  }

  /** Runs a command in this JVM if it can, checks that it succeeds, and returns its output. */
  String penstock(String... arguments) {
    if (!Jvm.TESTS.is25()) {
      Child command = rig.cli(arguments).run();
      return command.stdout() + command.stderr();
    }
    var output = new ByteArrayOutputStream();
    int status =
        Penstock.run(Console.of(InputStream.nullInputStream(), output, output, false), arguments);
    assertThat(status).as(() -> output.toString(UTF_8)).isZero();
    return output.toString(UTF_8);
  }
}
