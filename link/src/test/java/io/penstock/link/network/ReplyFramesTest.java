package io.penstock.link.network;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReplyFramesTest {
  @Test
  void repliesAreTheSameHoweverTheBytesArrive() throws IOException {
    ByteBuffer stream = ByteBuffer.allocate(36);
    stream.putInt(12).putInt(7).putLong(70).putInt(4).putInt(8).putInt(8).putInt(9).putInt(90);
    for (int piece = 1; piece <= stream.capacity(); piece++) {
      List<Object> seen = new ArrayList<>();
      var frames = new ReplyFrames((id, body) -> seen.addAll(List.of(id, body)));
      for (int at = 0; at < stream.capacity(); at += piece) {
        frames.onBytes(stream.slice(at, Math.min(piece, stream.capacity() - at)));
      }
      assertThat(seen)
          .containsExactly(7, stream.slice(8, 8), 8, stream.slice(0, 0), 9, stream.slice(32, 4));
    }
  }
}
