package io.penstock.broker.metrics;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.config.Setting;
import java.util.Optional;

/** Where a broker is watched. */
public final class MetricsSettings {
  public static final Setting<Optional<HostPort>> LISTENER =
      Setting.optional(
          "metrics.listener",
          HostPort::parse,
          "`HOST:PORT` for `/metrics`, `/health` and `/ready`, over plain HTTP with no login. Unset: off.");

  private MetricsSettings() {}
}
