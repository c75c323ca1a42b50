/** Every byte layout that two sides share. Not for applications. */
@SuppressWarnings({
  "requires-automatic",
  "requires-transitive-automatic"
}) // Kafka's jars name no module.
module io.penstock.protocol {
  requires transitive kafka.clients;
  requires static transitive org.jspecify;
  requires com.github.luben.zstd_jni;
  requires org.lz4.java;
  requires snappy.java;

  exports io.penstock.protocol;
  exports io.penstock.protocol.codec;
  exports io.penstock.protocol.control;
  exports io.penstock.protocol.desk;
  exports io.penstock.protocol.record;
  exports io.penstock.protocol.ring;
  exports io.penstock.protocol.slot;
  exports io.penstock.protocol.status;
}
