package io.penstock.console.server;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.regex.Pattern;

/** The styles, scripts and icon, from the jars. They hold nothing of the cluster's. */
final class Assets {
  private static final Pattern NAME = Pattern.compile("[a-z-]+\\.(css|js|svg)");
  private static final String OWN = "/io/penstock/console/assets/";
  private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";
  private static final Map<String, String> LIBRARIES =
      Map.of("uplot.js", UPLOT + "uPlot.iife.min.js", "uplot.css", UPLOT + "uPlot.min.css");
  private static final Map<String, String> TYPES =
      Map.of(
          "css", "text/css; charset=utf-8",
          "js", "text/javascript; charset=utf-8",
          "svg", "image/svg+xml");

  private Assets() {}

  /** Returns false if there is no such asset. */
  static boolean serve(String name, Exchange exchange) throws IOException {
    var matcher = NAME.matcher(name);
    if (!matcher.matches()) {
      return false;
    }
    try (InputStream in =
        Assets.class.getResourceAsStream(LIBRARIES.getOrDefault(name, OWN + name))) {
      if (in == null) {
        return false;
      }
      exchange.sendCacheable(TYPES.getOrDefault(matcher.group(1), ""), in.readAllBytes());
      return true;
    }
  }
}
