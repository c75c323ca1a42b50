package io.penstock.console.server;

import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongSupplier;

/** The sessions, by their cookies, bounded in number and in age. Safe from any thread. */
final class Visits {
  static final int MAX_VISITS = 64;
  static final int MAX_FOR_A_USER = 8;
  static final Duration MAX_IDLE = Duration.ofHours(1);
  static final Duration MAX_AGE = Duration.ofHours(12);

  private static final SecureRandom RANDOM = new SecureRandom();

  private final LongSupplier clockNs;

  /** The least recently used first. */
  private final Map<String, Entry> entries = new LinkedHashMap<>();

  private record Entry(Visit visit, long startNs, long usedNs) {}

  Visits(LongSupplier clockNs) {
    this.clockNs = clockNs;
  }

  static String newSecret() {
    byte[] bytes = new byte[24];
    RANDOM.nextBytes(bytes);
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }

  /** Returns its cookie. A user with too many sessions loses one of their own, not another's. */
  synchronized String open(Visit visit) {
    List<String> own = new ArrayList<>();
    entries.forEach(
        (cookie, entry) -> {
          if (visit.user() != null && Objects.equals(entry.visit().user(), visit.user())) {
            own.add(cookie);
          }
        });
    if (own.size() >= MAX_FOR_A_USER) {
      end(own.getFirst());
    } else if (entries.size() >= MAX_VISITS) {
      end(entries.keySet().iterator().next());
    }
    String cookie = newSecret();
    entries.put(cookie, new Entry(visit, clockNs.getAsLong(), clockNs.getAsLong()));
    return cookie;
  }

  synchronized Optional<Visit> find(String cookie) {
    expire();
    Entry entry = entries.remove(cookie);
    if (entry == null) {
      return Optional.empty();
    }
    entries.put(cookie, new Entry(entry.visit(), entry.startNs(), clockNs.getAsLong()));
    return Optional.of(entry.visit());
  }

  synchronized void end(String cookie) {
    Entry entry = entries.remove(cookie);
    if (entry != null) {
      entry.visit().end();
    }
  }

  /** Only logins expire: the token would open another session anyway. */
  synchronized void expire() {
    long nowNs = clockNs.getAsLong();
    Map.copyOf(entries)
        .forEach(
            (cookie, entry) -> {
              if (entry.visit().user() != null
                  && (nowNs - entry.usedNs() > MAX_IDLE.toNanos()
                      || nowNs - entry.startNs() > MAX_AGE.toNanos())) {
                end(cookie);
              }
            });
  }

  synchronized void endAll() {
    List.copyOf(entries.keySet()).forEach(this::end);
  }
}
