package io.penstock.rdma;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.Native;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.slf4j.Logger;

/** Plays a client in another process, as user nobody with 8 MiB of lockable memory. */
public final class OrdinaryUser {
  private OrdinaryUser() {}

  /** Runs {@link Client}, and returns what it prints. */
  public static String run(String... arguments) throws Exception {
    assumeTrue(System.getProperty("user.name").equals("root"), "only root can change user");
    // That user may have no right to the build's folders, so it gets copies.
    Path copies = Files.createTempDirectory("penstock-nobody");
    try {
      List<String> classPath = new ArrayList<>();
      for (Class<?> from :
          List.of(OrdinaryUser.class, Endpoint.class, Logger.class, Native.class)) {
        Path source = Path.of(from.getProtectionDomain().getCodeSource().getLocation().toURI());
        classPath.add(copies.resolve(source.getFileName()).toString());
        SystemCommand.run(List.of("cp", "-r", source.toString(), copies.toString()));
      }
      SystemCommand.run(List.of("chmod", "-R", "a+rX", copies.toString()));
      List<String> command = new ArrayList<>(List.of("prlimit", "--memlock=8388608"));
      command.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
      command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
      command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:-UsePerfData"));
      command.addAll(List.of("-cp", String.join(":", classPath), Client.class.getName()));
      command.addAll(List.of(arguments));
      return SystemCommand.run(command);
    } finally {
      SystemCommand.run(List.of("rm", "-rf", copies.toString()));
    }
  }

  /** The other process. */
  public static final class Client {
    private Client() {}

    public static void main(String[] arguments) throws IOException {
      if (arguments[0].equals("pin")) {
        pinUntilRefused(Addresses.of(arguments[1]));
      } else {
        read(HexFormat.of().parseHex(arguments[1]), HexFormat.of().parseHex(arguments[2]));
      }
    }

    private static void pinUntilRefused(InetAddress address) {
      try (Endpoint endpoint = Endpoint.open(Fabric.RDMA, address)) {
        try {
          IntStream.range(0, 8).forEach(i -> endpoint.allocateReadBuffer(1 << 20));
        } catch (TransportException e) {
          System.out.println(e.reason() + ": " + e.getMessage());
        }
        endpoint.allocateReadBuffer(4096);
        System.out.println("still works");
      }
    }

    private static void read(byte[] answer, byte[] grant) {
      try (Endpoint endpoint = Endpoint.open(Fabric.SHM, InetAddress.getLoopbackAddress())) {
        endpoint.connect(answer);
        long word = endpoint.attach(grant).readLong(0);
        System.out.println(System.getProperty("user.name") + " read " + word);
      }
    }
  }
}
