/** One-sided access to a peer's memory. Not for applications. */
module io.penstock.rdma {
  requires static transitive org.jspecify;
  requires org.slf4j;

  exports io.penstock.rdma;
}
