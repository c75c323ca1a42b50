package io.penstock.rdma.linux;

import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import org.jspecify.annotations.Nullable;

/** Loads the {@link Binding} for this Java, once. Java's version alone decides which. */
final class Bindings {
  private static final int FOREIGN_API_RELEASE = 22;
  private static final String FOREIGN = "io.penstock.rdma.linux.ForeignBinding";

  /** A failure is kept, since a class that failed to initialise gives its cause only once. */
  private record Outcome(@Nullable Binding binding, String obstacle, @Nullable Throwable cause) {}

  private static final Outcome OUTCOME =
      Runtime.version().feature() >= FOREIGN_API_RELEASE ? loadForeign() : loadJna();

  private Bindings() {}

  /** Returns the binding, or throws {@link TransportException} with the reason and its fix. */
  static Binding get() {
    Binding binding = OUTCOME.binding();
    if (binding == null) {
      var failure = new TransportException(Reason.UNAVAILABLE, OUTCOME.obstacle());
      failure.initCause(OUTCOME.cause());
      throw failure;
    }
    return binding;
  }

  private static Outcome loadForeign() {
    try {
      return new Outcome((Binding) foreignClass().getDeclaredConstructor().newInstance(), "", null);
    } catch (IOException | ReflectiveOperationException | LinkageError e) {
      Module own = Bindings.class.getModule();
      String obstacle =
          e.getCause() instanceof IllegalCallerException
              ? "native access is denied; start Java with --enable-native-access="
                  + (own.isNamed() ? own.getName() : "ALL-UNNAMED")
              : "cannot load what rdma-io's jar has under META-INF/versions: " + e;
      return new Outcome(null, obstacle, e);
    }
  }

  private static Class<?> foreignClass() throws IOException, ReflectiveOperationException {
    try {
      return Class.forName(FOREIGN);
    } catch (ClassNotFoundException e) {
      // Java looks under META-INF/versions only in a jar whose manifest says so: not in a folder,
      // nor in most jars that were merged from many.
      String file =
          "/META-INF/versions/" + FOREIGN_API_RELEASE + "/" + FOREIGN.replace('.', '/') + ".class";
      try (InputStream bytes = Bindings.class.getResourceAsStream(file)) {
        if (bytes == null) {
          throw e;
        }
        return MethodHandles.lookup().defineClass(bytes.readAllBytes());
      }
    }
  }

  private static Outcome loadJna() {
    String need = "Java " + Runtime.version().feature() + " needs JNA for native calls, and ";
    try {
      Class<?> jna = Class.forName("com.sun.jna.Native", true, Bindings.class.getClassLoader());
      // Build tools leave an optional module on the class path, which a named one does not read.
      Bindings.class.getModule().addReads(jna.getModule());
      return new Outcome(JnaBinding.open(), "", null);
    } catch (ClassNotFoundException e) {
      String option = Bindings.class.getModule().isNamed() ? ", and --add-modules com.sun.jna" : "";
      return new Outcome(null, need + "it is missing; add net.java.dev.jna:jna" + option, e);
    } catch (RuntimeException | Error e) {
      // JNA throws a plain Error where the system has its library in another version.
      String fix = "set -Djna.tmpdir to a folder that is writable and not mounted noexec";
      String cause = e.toString().strip().replaceAll("\\s+", " ");
      return new Outcome(null, need + "it cannot load its library; " + fix + ": " + cause, e);
    }
  }
}
