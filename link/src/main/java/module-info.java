/** Connections to a broker, for clients and followers. Not for applications. */
@SuppressWarnings({
  "requires-automatic",
  "requires-transitive-automatic"
}) // Kafka's jars name no module.
module io.penstock.link {
  requires transitive io.penstock.protocol;
  requires transitive io.penstock.rdma;
  requires transitive kafka.clients;
  requires static transitive org.jspecify;
  requires org.slf4j;

  exports io.penstock.link;
  exports io.penstock.link.config;
  exports io.penstock.link.counts;
  exports io.penstock.link.network;
  exports io.penstock.link.onesided;
  exports io.penstock.link.tcp;
  exports io.penstock.link.wire;
}
