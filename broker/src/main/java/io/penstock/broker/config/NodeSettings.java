package io.penstock.broker.config;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** What identifies a broker and where it keeps its data. */
public final class NodeSettings {
  private static final Pattern SHELL_SYNTAX = Pattern.compile("^~|^%\\w+%|(^|/)\\$\\w|\\$[{(]");

  public static final Setting<Integer> NODE_ID =
      Setting.ofInt("node.id", 1, 0, Integer.MAX_VALUE, "This broker's id, unique in its cluster.");

  public static final Setting<Path> LOG_DIRS =
      Setting.of(
          "log.dirs",
          "penstock-data",
          NodeSettings::parseFolder,
          "The data folder. An empty or missing one is formatted.");

  public static final Setting<Optional<String>> RACK =
      Setting.optional(
          "broker.rack", text -> text, "This broker's rack. Replicas are spread across racks.");

  private NodeSettings() {}

  private static Path parseFolder(String text) {
    List<Path> folders = Values.parseList(text, Path::of);
    if (folders.size() != 1) {
      throw new IllegalArgumentException(
          "expected one folder; to use several disks, join them with RAID or LVM");
    }
    // Expanding it would leave behind the data of a broker that once took it literally.
    if (SHELL_SYNTAX.matcher(folders.getFirst().toString()).find()) {
      throw new IllegalArgumentException(
          "only a shell expands ~ and variables; write the folder's full path");
    }
    return folders.getFirst();
  }
}
