package io.penstock.broker.config;

import java.util.Map;

/**
 * Where a running broker's settings come from. A later layer wins.
 *
 * @param file what it started with, from the environment and the command line too
 * @param cluster what the metadata holds for every broker
 * @param own what the metadata holds for this one
 */
public record SettingLayers(Settings file, Map<String, String> cluster, Map<String, String> own) {
  /** The settings in force. A variable in a secret of the metadata is not yet filled in. */
  public Settings merged() {
    return file.with(cluster).with(own);
  }

  /** Names no value, since some are secrets. */
  @Override
  public String toString() {
    return "SettingLayers[cluster=" + cluster.keySet() + ", own=" + own.keySet() + "]";
  }
}
