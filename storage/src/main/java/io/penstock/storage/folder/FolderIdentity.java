package io.penstock.storage.folder;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.storage.DataFolderException;
import io.penstock.storage.disk.CheckedFile;
import io.penstock.storage.disk.Disk;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * The text file that marks a data folder as Penstock's, and says whose it is.
 *
 * <pre>
 * version=1
 * node.id=1
 * folder.id=RANDOM     new each time a folder is formatted
 * cluster.id=ID        once the broker has joined a cluster
 * </pre>
 */
record FolderIdentity(int nodeId, Uuid folderId, @Nullable String clusterId) {
  static final String FILE = "penstock.properties";
  private static final int VERSION = 1;

  static FolderIdentity read(Path folder) throws IOException {
    Path path = folder.resolve(FILE);
    Properties values = new Properties();
    try {
      values.load(new StringReader(new String(Files.readAllBytes(path), UTF_8)));
      int version = Integer.parseInt(values.getProperty("version", ""));
      if (version > VERSION) {
        throw new DataFolderException(
            folder
                + " has format version "
                + version
                + ", but this Penstock reads only up to "
                + VERSION
                + ": run the newer release that wrote it");
      }
      return new FolderIdentity(
          Integer.parseInt(values.getProperty("node.id", "")),
          Uuid.fromString(values.getProperty("folder.id", "")),
          values.getProperty("cluster.id"));
    } catch (IllegalArgumentException e) {
      throw new DataFolderException(path + " is damaged: restore it from a backup", e);
    }
  }

  void write(Path folder) throws IOException {
    String text =
        "version="
            + VERSION
            + "\nnode.id="
            + nodeId
            + "\nfolder.id="
            + folderId
            + "\n"
            + (clusterId == null ? "" : "cluster.id=" + clusterId + "\n");
    CheckedFile.replace(folder.resolve(FILE), text.getBytes(UTF_8), true);
    Disk.forceFolder(folder);
  }
}
