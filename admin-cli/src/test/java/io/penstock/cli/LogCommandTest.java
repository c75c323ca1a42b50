package io.penstock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.protocol.record.BatchBuilder;
import io.penstock.storage.LogConfig;
import io.penstock.storage.folder.DataFolder;
import io.penstock.storage.log.Log;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogCommandTest {
  @TempDir Path folder;
  private int batchBytes;

  @BeforeEach
  void writeThreeBatches() {
    try (DataFolder data = DataFolder.open(folder, 1)) {
      LogConfig config = LogConfig.DEFAULT.withSegments(1 << 20, Long.MAX_VALUE);
      Log log = data.openLog("t", 0, Uuid.randomUuid(), config);
      for (int i = 0; i < 3; i++) {
        ByteBuffer buffer = ByteBuffer.allocate(1024);
        BatchBuilder builder = new BatchBuilder();
        builder.reset(buffer, 0, buffer.capacity());
        builder.append(1000, null, ("v" + i).getBytes(UTF_8));
        batchBytes = builder.seal();
        log.appendAsLeader(buffer, 0, 0, 1000);
      }
    }
  }

  @Test
  void aSoundFolderPasses() {
    assertThat(log("verify").succeeds().stdout()).containsPattern("\nt +0 +1 +\\d+ +0 +3 +ok");
  }

  @Test
  void damageIsReportedWithFileAndOffset() throws IOException {
    Path segment;
    try (Stream<Path> tree = Files.walk(folder)) {
      segment = tree.filter(path -> path.toString().endsWith(".log")).findAny().orElseThrow();
    }
    try (var file = new RandomAccessFile(segment.toFile(), "rw")) {
      file.seek(2L * batchBytes - 2);
      file.write('X');
    }

    Cli verify = log("verify");
    assertThat(verify.fails()).contains("damage in 1 partition");
    assertThat(verify.stdout()).contains(segment + " is damaged at offset 1");
    Cli dump = log("dump");
    assertThat(dump.fails()).contains("offset 1");
    assertThat(dump.lines()).hasSize(1);
  }

  @Test
  void dumpPrintsBatchesOrRecords() {
    assertThat(log("dump --offset 2").succeeds().lines())
        .singleElement()
        .asString()
        .contains("baseOffset=2", "position=" + 2 * batchBytes);
    assertThat(log("dump --topic t --records").succeeds().stdout())
        .hasLineCount(3)
        .containsSubsequence("\"v0\"", "\"v1\"", "\"v2\"");
    assertThat(log("dump --topic other").fails()).contains("no such partition");
  }

  @Test
  void aFolderInUseIsRefused() {
    try (var _ = DataFolder.open(folder, 1)) {
      assertThat(log("verify").fails()).contains("in use");
    }
  }

  private Cli log(String words) {
    return new Cli("log " + words, folder.toString());
  }
}
