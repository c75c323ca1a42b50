package io.penstock.client.metrics;

import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Pattern;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.ObjectName;
import javax.management.ReflectionException;
import org.apache.kafka.common.Metric;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Kafka's {@code app-info}: three metrics, and an MBean that no reporter makes. The version is that
 * of kafka-clients, which Micrometer puts in every meter's {@code kafka.version} tag.
 *
 * <p>The MBean is a dynamic one, since JMX could not call an interface that is not exported.
 */
final class AppInfo implements DynamicMBean, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(AppInfo.class);
  private static final Pattern NEEDS_NO_QUOTES = Pattern.compile("[\\w%. \t-]*");
  private static final Properties BUILD = kafkaBuild();

  private final String version = BUILD.getProperty("version", "unknown").trim();
  private final String commitId = BUILD.getProperty("commitId", "unknown").trim();
  private final long startTimeMs = System.currentTimeMillis();
  private final Map<String, Object> attributes =
      Map.of("Version", version, "CommitId", commitId, "StartTimeMs", startTimeMs);
  private @Nullable ObjectName registered;

  private static Properties kafkaBuild() {
    var build = new Properties();
    try (InputStream in = Metric.class.getResourceAsStream("/kafka/kafka-version.properties")) {
      if (in != null) {
        build.load(in);
      }
    } catch (IOException e) {
      LOG.debug("The version of kafka-clients is unknown", e);
    }
    return build;
  }

  void publish(MetricGroup group, String namespace, String clientId) {
    group.value("version", "The version of kafka-clients", () -> version);
    group.value("commit-id", "The commit of kafka-clients", () -> commitId);
    group.value("start-time-ms", "When the client was made", () -> startTimeMs);
    String id = NEEDS_NO_QUOTES.matcher(clientId).matches() ? clientId : ObjectName.quote(clientId);
    try {
      var name = new ObjectName(namespace + ":type=app-info,id=" + id);
      ManagementFactory.getPlatformMBeanServer().registerMBean(this, name);
      registered = name;
    } catch (JMException e) {
      LOG.info("The client {} has no app-info MBean of its own: {}", clientId, e.toString());
    }
  }

  @Override
  public void close() {
    try {
      if (registered != null) {
        ManagementFactory.getPlatformMBeanServer().unregisterMBean(registered);
      }
    } catch (JMException e) {
      LOG.debug("A stock consumer with the same id has removed {}", registered, e);
    }
    registered = null;
  }

  @Override
  public Object getAttribute(String name) throws AttributeNotFoundException {
    Object value = attributes.get(name);
    if (value == null) {
      throw new AttributeNotFoundException(name);
    }
    return value;
  }

  @Override
  public AttributeList getAttributes(String[] names) {
    return new AttributeList(
        Arrays.stream(names)
            .filter(attributes::containsKey)
            .map(name -> new Attribute(name, attributes.get(name)))
            .toList());
  }

  @Override
  public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
    throw new AttributeNotFoundException(attribute.getName() + " cannot be set");
  }

  @Override
  public AttributeList setAttributes(AttributeList refused) {
    return new AttributeList();
  }

  @Override
  public Object invoke(String action, Object[] arguments, String[] signature)
      throws ReflectionException {
    throw new ReflectionException(new NoSuchMethodException(action));
  }

  @Override
  public MBeanInfo getMBeanInfo() {
    MBeanAttributeInfo[] infos =
        attributes.entrySet().stream()
            .map(each -> readOnly(each.getKey(), each.getValue().getClass()))
            .toArray(MBeanAttributeInfo[]::new);
    return new MBeanInfo(getClass().getName(), "The client's version", infos, null, null, null);
  }

  private static MBeanAttributeInfo readOnly(String name, Class<?> type) {
    return new MBeanAttributeInfo(name, type.getName(), name, true, false, false);
  }
}
