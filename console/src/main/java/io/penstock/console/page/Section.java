package io.penstock.console.page;

/** The entries of the navigation. A page belongs to the one that its path starts with. */
public enum Section {
  CLUSTER("Cluster", "cluster"),
  TOPICS("Topics", "topics"),
  GROUPS("Groups", "groups"),
  TRANSACTIONS("Transactions", "transactions"),
  FAST_PATH("Fast path", "fast-path"),
  ACCESS("Access", "access"),
  QUOTAS("Quotas", "quotas");

  private final String label;
  private final String segment;

  Section(String label, String segment) {
    this.label = label;
    this.segment = segment;
  }

  public String label() {
    return label;
  }

  public Url url() {
    return Url.of(segment);
  }

  public boolean holds(Url page) {
    return (page.path() + "/").startsWith("/" + segment + "/");
  }
}
