package io.penstock.systemtest.resources;

import io.penstock.client.Transport;
import io.penstock.client.runtime.ClientRuntime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;

/** A process that holds many working connections, and waits to be killed. */
final class Crowd {
  private Crowd() {}

  /** Takes {@link Site#childArguments}, a topic id and a count. */
  public static void main(String[] arguments) throws InterruptedException {
    var runtime = new ClientRuntime(Site.childSettings(arguments, Site.ADMIN));
    var broker = new Node(1, arguments[0], Integer.parseInt(arguments[1]));
    Transport transport = Transport.valueOf(arguments[2].toUpperCase(Locale.ROOT));
    List<Visitor> visitors = new ArrayList<>();
    while (visitors.size() < Integer.parseInt(arguments[4])) {
      visitors.add(new Visitor(runtime, broker, transport));
      visitors.get(visitors.size() - 1).work(Uuid.fromString(arguments[3]));
    }
    System.out.println("all connected");
    Thread.sleep(Long.MAX_VALUE);
  }
}
