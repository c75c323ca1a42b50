package io.penstock.systemtest.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.BrokerSettings;
import io.penstock.broker.config.Setting;
import io.penstock.systemtest.harness.Peers;
import io.penstock.systemtest.harness.Rig;
import java.io.File;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every broker setting that Apache Kafka defines is served, refused, or harmless to ignore. */
class KafkaSettingsTest {
  /** The names of what could guard a broker, in features that Penstock has. */
  private static final String GUARDS =
      "(?!group\\.(share|streams)\\.|remote\\.|sasl\\.(oauthbearer|kerberos)\\.|ssl\\.allow\\.)"
          + "(.*\\.class(\\.name)?|(ssl|security|sasl\\.server|connections?)\\..*|max\\.connection.*)";

  @RegisterExtension static final Rig rig = new Rig();

  // Kafka's settings, with their defaults.
  private static final Map<String, String> served = new TreeMap<>();
  private static final Map<String, String> unserved = new TreeMap<>();

  /** Prints Kafka's definitions. It runs on Kafka's class path. */
  public static final class Definitions {
    private Definitions() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
      Class<?> config = Class.forName("org.apache.kafka.server.config.AbstractKafkaConfig");
      for (var key : ((ConfigDef) config.getField("CONFIG_DEF").get(null)).configKeys().values()) {
        String text = key.hasDefault() ? ConfigDef.convertToString(key.defaultValue, key.type) : "";
        System.out.println(key.name + "=" + Objects.toString(text, ""));
      }
    }
  }

  @BeforeAll
  static void askKafka() {
    String classPath = Peers.kafka() + File.pathSeparator + Peers.testClasses();
    rig.java(classPath, Definitions.class.getName())
        .run()
        .stdout()
        .lines()
        .map(line -> line.split("=", 2))
        .forEach(entry -> unserved.put(entry[0], entry[1]));
    assertThat(unserved.size()).as("the settings that Kafka defines").isGreaterThan(300);
    for (Setting<?> setting : BrokerSettings.SCHEMA.all()) {
      served.put(setting.name(), Objects.toString(unserved.remove(setting.name()), ""));
    }
    unserved.keySet().removeAll(List.of("broker.id", "log.dir"));
  }

  @Test
  void eachIsKnownAndItsDefaultIsIgnoredWithAWarning() {
    List<String> warnings = new ArrayList<>();

    BrokerSettings.SCHEMA.check(List.of(unserved), warnings::add);

    assertThat(warnings).hasSameSizeAs(unserved.keySet()).isNotEmpty();
  }

  @Test
  void aServedSettingTakesKafkasDefaultUnlessThatIsKerberos() {
    Map<String, String> given = new HashMap<>(served);
    given.values().removeAll(List.of("", "GSSAPI"));

    assertThat(given)
        .hasSizeGreaterThan(50)
        .allSatisfy(
            (key, value) ->
                assertThatCode(() -> BrokerSettings.of(Map.of(key, value)))
                    .doesNotThrowAnyException());
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "listener.name.external."})
  void noneThatGuardsIsIgnored(String prefix) {
    List<String> guards =
        unserved.keySet().stream()
            .filter(name -> name.matches(GUARDS) && !name.equals("replica.selector.class"))
            .toList();

    assertThat(guards).hasSizeGreaterThan(10).allSatisfy(name -> assertRefused(prefix + name, "7"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "log.cleaner.enable=false",
        "unclean.leader.election.enable=true",
        "remote.log.storage.system.enable=true",
        "metadata.log.dir=/srv/metadata",
        "process.roles=controller",
        "process.roles=broker",
        "zookeeper.connect=zookeeper:2181",
        "controller.quorum.bootstrap.servers=other:9093",
        "listener.name.a.plain.sasl.server.callback.handler.class=com.example.Ldap",
        "listener.name.a.scram.connections.max.reauth.ms=1000",
        "listener.name.a.plain.sasl.oauthbearer.expected.issuer=provider",
        "sasl.oauthbearer.jwt.validator.class=com.example.Stricter",
        "listener.name.a.plain.sasl.enabled.mechanisms=PLAIN",
        "listener.name.a.max.connections=10",
        "listener.name.a.sasl.scram.first.user=ann"
      })
  void whatWouldNotHappenIsRefused(String line) {
    String[] entry = line.split("=", 2);

    assertRefused(entry[0], entry[1]);
  }

  @Test
  void aCombinedNodesFileIsAcceptedUntilItNamesAnotherController() {
    Map<String, String> file = new HashMap<>();
    file.put("process.roles", "broker,controller");
    file.put("controller.quorum.bootstrap.servers", "localhost:9093");
    file.put("listeners", "PLAINTEXT://:9092,CONTROLLER://:9093");
    file.put("advertised.listeners", "PLAINTEXT://localhost:9092,CONTROLLER://localhost:9093");
    file.put("controller.listener.names", "CONTROLLER");
    file.put("offsets.topic.replication.factor", "1");
    file.put("share.coordinator.state.topic.replication.factor", "1");
    file.put("transaction.state.log.min.isr", "1");
    file.put("num.recovery.threads.per.data.dir", "1");
    assertThatCode(() -> BrokerSettings.of(file)).doesNotThrowAnyException();

    file.put("controller.quorum.bootstrap.servers", "localhost:9093,b:9093");
    assertThatThrownBy(() -> BrokerSettings.of(file))
        .hasMessageContainingAll("b:9093", "controller.quorum.voters");

    file.put("controller.quorum.voters", "1@localhost:9093,2@b:9093");
    assertThatCode(() -> BrokerSettings.of(file)).doesNotThrowAnyException();
  }

  private static void assertRefused(String key, String value) {
    assertThatThrownBy(() -> BrokerSettings.of(Map.of(key, value)), key)
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith(key);
  }
}
