package io.penstock.storage.log;

import io.penstock.stress.Inputs;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * One of the last two segments. The first byte says which, and whether its index and the checkpoint
 * are lost too, so that recovery has only the batches to go by.
 */
final class SegmentFuzz extends FuzzedLog {
  private static final int CHOICES = 8;

  private final List<String> segments =
      files.keySet().stream().filter(name -> name.endsWith(".log")).skip(1).toList();

  SegmentFuzz() throws IOException {}

  @Override
  public List<byte[]> seeds() {
    return IntStream.range(0, CHOICES)
        .mapToObj(choice -> Inputs.choosing(choice, files.get(segments.get(choice & 1))))
        .toList();
  }

  @Override
  public boolean accepts(byte[] input) throws IOException {
    int choice = Inputs.choice(input, CHOICES);
    String name = segments.get(choice & 1);
    byte[] contents = Inputs.rest(input);
    repairBatches(contents);
    Map<String, byte[]> changes = new HashMap<>(Map.of(name, contents));
    if ((choice & 2) != 0) {
      changes.put(name.replace(".log", ".index"), null);
    }
    if ((choice & 4) != 0) {
      changes.put("checkpoint", null);
    }
    return worksWith(changes);
  }
}
