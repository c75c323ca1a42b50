package io.penstock.console.server;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;

/** Which of this machine's users holds a TCP socket, by Linux's tables. */
final class SocketOwner {
  static final long UNKNOWN = -1;

  private static final HexFormat HEX = HexFormat.of().withUpperCase();
  private static final List<String> TABLES = List.of("tcp", "tcp6");
  private static final int UID_COLUMN = 7;
  private static final int INODE_COLUMN = 9;

  /** A table that changes while it is read can leave out a row. */
  private static final int ATTEMPTS = 2;

  private SocketOwner() {}

  /** The user id behind the socket that is connected from one address to the other. */
  static long uid(InetSocketAddress from, InetSocketAddress to) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      for (String table : TABLES) {
        long uid = find(table, " %s %s ".formatted(spell(from, table), spell(to, table)));
        if (uid != UNKNOWN) {
          return uid;
        }
      }
    }
    return UNKNOWN;
  }

  private static long find(String table, String ends) {
    try (BufferedReader rows = Files.newBufferedReader(Path.of("/proc/net", table))) {
      for (String row; (row = rows.readLine()) != null; ) {
        if (row.contains(ends)) {
          String[] columns = row.strip().split(" +", -1);
          // A socket that its program has closed has no inode, and may be listed as root's.
          if (!columns[INODE_COLUMN].equals("0")) {
            return Long.parseLong(columns[UID_COLUMN]);
          }
        }
      }
    } catch (IOException _) {
      // A kernel without IPv6 has no second table.
    }
    return UNKNOWN;
  }

  /**
   * In hex, as words of 32 bits in the machine's order. An IPv6 socket may hold an IPv4 address.
   */
  private static String spell(InetSocketAddress end, String table) {
    ByteBuffer words = ByteBuffer.allocate(16);
    if (table.equals("tcp6") && end.getAddress() instanceof Inet4Address) {
      words.putLong(0).putInt(0xffff);
    }
    words.put(end.getAddress().getAddress()).flip().order(ByteOrder.nativeOrder());
    StringBuilder text = new StringBuilder();
    while (words.hasRemaining()) {
      text.append(HEX.toHexDigits(words.getInt()));
    }
    return text + ":" + HEX.toHexDigits((short) end.getPort());
  }
}
