package io.penstock.console.page;

import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.errors.DisconnectException;

/**
 * One identity in the cluster, with its clients. Whatever is remembered of the cluster is kept
 * here, so no user sees what another's ACLs allowed. Safe from any thread.
 */
public final class Account implements AutoCloseable {
  /** How long to wait for a figure that a page can do without, such as a size or a lag. */
  public static final Duration DETAIL_WAIT = Duration.ofSeconds(2);

  private static final int MAX_KEPT = 32;

  private final Map<String, Object> settings;
  private final Admin admin;
  private final SequencedMap<String, AutoCloseable> kept = new LinkedHashMap<>(16, 0.75f, true);
  private boolean closed;

  public Account(Map<String, Object> settings) {
    this.settings = new HashMap<>(settings);
    // Clients that share an id would fight over its MBeans.
    this.settings.put(AdminClientConfig.METRIC_REPORTER_CLASSES_CONFIG, "");
    admin = Admin.create(this.settings);
  }

  public Admin admin() {
    return admin;
  }

  /** For any other client of this user, in a map of the caller's own. They hold secrets. */
  public Map<String, Object> settings() {
    return new HashMap<>(settings);
  }

  /**
   * Something that outlives a request, such as a client or a {@link Timeline}. It is closed with
   * the account, or when it is the least recently used of too many.
   */
  public synchronized <T extends AutoCloseable> T keep(
      String key, Class<T> type, Supplier<T> make) {
    if (closed) {
      throw new DisconnectException("the session has ended");
    }
    T found = type.cast(kept.get(key));
    if (found == null) {
      found = make.get();
      kept.put(key, found);
      if (kept.size() > MAX_KEPT) {
        discard(kept.pollFirstEntry().getValue());
      }
    }
    return found;
  }

  /** The timeline with this key, sampled from now on for as long as pages keep asking for it. */
  public Timeline timeline(String key, Timeline.Source source) {
    return keep("timeline " + key, Timeline.class, () -> new Timeline(source)).watched();
  }

  @Override
  public synchronized void close() {
    closed = true;
    kept.values().forEach(Account::discard);
    kept.clear();
    admin.close(Duration.ZERO);
  }

  /** On a thread of its own, since closing a client may wait for the network. */
  private static void discard(AutoCloseable resource) {
    Thread.ofPlatform()
        .daemon()
        .name("console-close")
        .start(
            () -> {
              try {
                resource.close();
              } catch (Exception _) {
                // Nothing uses it any more.
              }
            });
  }
}
