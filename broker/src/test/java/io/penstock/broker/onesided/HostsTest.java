package io.penstock.broker.onesided;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.penstock.broker.BrokerSettings;
import io.penstock.broker.network.Connection;
import io.penstock.broker.security.Authorizer;
import io.penstock.protocol.control.ControlRequest.Connect;
import io.penstock.protocol.control.Opaque;
import io.penstock.rdma.LockedMemory;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostsTest {
  private final Connection connection =
      (Connection)
          Proxy.newProxyInstance(
              Connection.class.getClassLoader(),
              new Class<?>[] {Connection.class},
              (_, method, _) ->
                  method.getName().equals("securityProtocol")
                      ? SecurityProtocol.SASL_PLAINTEXT
                      : new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));

  @Test
  void aLoginWithNoAclLearnsNoPortAndGetsNoQueuePair() {
    Hosts hosts = hosts((_, _, _, _) -> false);

    assertThatThrownBy(() -> hosts.advertise(connection))
        .isInstanceOf(TopicAuthorizationException.class);
    assertThatThrownBy(() -> hosts.choose(connection, new Connect("rdma", Opaque.EMPTY)))
        .isInstanceOf(TopicAuthorizationException.class);
  }

  @ParameterizedTest
  @CsvSource({"DESCRIBE,TOPIC", "DESCRIBE,GROUP", "DESCRIBE,CLUSTER", "CLUSTER_ACTION,CLUSTER"})
  void whoeverHasAUseForRdmaHearsWhyLoopbackHasNoPort(AclOperation allowed, ResourceType on) {
    Hosts hosts = hosts((_, operation, type, _) -> operation == allowed && type == on);

    assertThat(catchThrowable(() -> hosts.advertise(connection)))
        .isInstanceOf(TransportRefusal.class)
        .hasMessageStartingWith("on the broker, ");
  }

  private static Hosts hosts(Authorizer authorizer) {
    var settings = BrokerSettings.of(Map.of());
    return new Hosts(
        settings, authorizer, null, new PinnedBudget(settings, LockedMemory.current()));
  }
}
