/** Penstock's Java client. What this exports is its whole API. */
@SuppressWarnings({
  "requires-automatic",
  "requires-transitive-automatic"
}) // Kafka's jars name no module.
module io.penstock.client {
  requires transitive kafka.clients;
  requires static transitive org.jspecify;
  requires io.penstock.link;
  requires io.penstock.protocol;
  requires java.management;
  requires org.slf4j;

  exports io.penstock.client;
  exports io.penstock.client.link;
}
