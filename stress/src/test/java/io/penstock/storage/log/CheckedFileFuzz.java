package io.penstock.storage.log;

import io.penstock.stress.Inputs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The checkpoint, indexes, producer states and scrub file. The first byte says which. */
final class CheckedFileFuzz extends FuzzedLog {
  private final List<String> names =
      files.keySet().stream().filter(name -> !name.endsWith(".log")).toList();

  CheckedFileFuzz() throws IOException {}

  @Override
  public List<byte[]> seeds() {
    return IntStream.range(0, names.size())
        .mapToObj(number -> Inputs.choosing(number, files.get(names.get(number))))
        .toList();
  }

  @Override
  public boolean accepts(byte[] input) throws IOException {
    byte[] contents = Inputs.rest(input);
    int checkedBytes = contents.length - Integer.BYTES;
    if (checkedBytes >= 0) {
      int crc = Inputs.crc(ByteBuffer.wrap(contents, Integer.BYTES, checkedBytes));
      ByteBuffer.wrap(contents).putInt(crc);
    }
    return worksWith(Map.of(names.get(Inputs.choice(input, names.size())), contents));
  }
}
