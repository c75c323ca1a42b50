package io.penstock.cli.web;

import io.penstock.operations.CommandException;
import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The value of {@code --listen}. */
final class ListenAddress {
  private static final Pattern FORM = Pattern.compile("(?:\\[(.+)]|([^:]+)):(\\d{1,5})");
  private static final int MAX_PORT = 65_535;

  private ListenAddress() {}

  static InetSocketAddress parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches() || Integer.parseInt(parts.group(3)) > MAX_PORT) {
      throw new CommandException("--listen is '%s'; write HOST:PORT".formatted(text));
    }
    String host = parts.group(parts.group(1) == null ? 2 : 1);
    var address = new InetSocketAddress(host, Integer.parseInt(parts.group(3)));
    if (address.isUnresolved()) {
      throw new CommandException("no host is named '%s'; check --listen".formatted(host));
    }
    return address;
  }
}
