package io.penstock.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Where the broker's JVM starts, with only this jar on its class path. Unpacks the broker's jars
 * into its temporary folder, and runs {@link HostedBroker} among them.
 */
final class BrokerMain {
  /** Begins the line of output that has the broker's address. */
  static final String READY = "bootstrap.servers=";

  private static final String JARS = "/META-INF/penstock-broker/";

  private BrokerMain() {}

  public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
    Path folder = Path.of(System.getProperty("java.io.tmpdir"));
    BrokerFolders.hold(folder);
    BrokerFolders.deleteAbandonedBeside(folder);
    List<URL> classPath = unpack(folder);
    classPath.add(BrokerMain.class.getProtectionDomain().getCodeSource().getLocation());
    var loader =
        new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    Thread.currentThread().setContextClassLoader(loader);
    Method run =
        loader.loadClass("io.penstock.junit.HostedBroker").getDeclaredMethod("run", Path.class);
    run.setAccessible(true);
    run.invoke(null, folder);
  }

  private static List<URL> unpack(Path folder) throws IOException {
    String names;
    try (InputStream list = open("class-path")) {
      names = new String(list.readAllBytes(), UTF_8).strip();
    }
    // Files.copy would move 16 KiB at a time.
    byte[] buffer = new byte[256 << 10];
    List<URL> jars = new ArrayList<>();
    for (String name : names.split(":", -1)) {
      Path jar = folder.resolve(Path.of(name).getFileName());
      try (InputStream packed = open(jar.getFileName().toString());
          OutputStream file = Files.newOutputStream(jar)) {
        for (int bytes = packed.read(buffer); bytes >= 0; bytes = packed.read(buffer)) {
          file.write(buffer, 0, bytes);
        }
      }
      jars.add(jar.toUri().toURL());
    }
    return jars;
  }

  private static InputStream open(String name) throws IOException {
    InputStream resource = BrokerMain.class.getResourceAsStream(JARS + name);
    if (resource == null) {
      throw new FileNotFoundException("penstock-junit was not packaged: it lacks " + JARS + name);
    }
    return resource;
  }
}
