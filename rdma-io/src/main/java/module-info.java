/** One-sided access to a peer's memory. Not for applications. */
@SuppressWarnings("requires-automatic") // JNA's jar names its module only in its manifest.
module io.penstock.rdma {
  requires static com.sun.jna;
  requires static transitive org.jspecify;
  requires org.slf4j;

  exports io.penstock.rdma;
}
