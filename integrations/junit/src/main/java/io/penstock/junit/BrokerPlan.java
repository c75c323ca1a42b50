package io.penstock.junit;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What a test asks of its broker. Both JVMs load this class from one jar, so it has no version. */
record BrokerPlan(Map<String, String> settings, List<Topic> topics) implements Serializable {
  record Topic(String name, int partitions, Map<String, String> settings) implements Serializable {}

  BrokerPlan withSetting(String name, String value) {
    Map<String, String> more = new HashMap<>(settings);
    more.put(name, value);
    return new BrokerPlan(Map.copyOf(more), topics);
  }

  BrokerPlan withTopic(Topic topic) {
    List<Topic> more = new ArrayList<>(topics);
    more.add(topic);
    return new BrokerPlan(settings, List.copyOf(more));
  }
}
