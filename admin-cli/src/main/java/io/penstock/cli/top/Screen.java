package io.penstock.cli.top;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.penstock.cli.console.Console;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.stream.Collectors;

/**
 * Redraws a terminal in place. No mode outlasts a frame, so a killed command leaves none behind.
 */
final class Screen {
  private static final String HOME = "\033[H";
  private static final String WRAP_OFF = "\033[?7l";
  private static final String WRAP_ON = "\033[?7h";
  private static final String ERASE_LINE = "\033[2K";
  private static final String ERASE_BELOW = "\033[J";
  private static final int STANDARD_OUTPUT = 1;
  private static final long TIOCGWINSZ = 0x5413;
  private static final int USUAL_HEIGHT = 24;

  private final Console console;
  private final MethodHandle ioctl =
      Linker.nativeLinker()
          .downcallHandle(
              Linker.nativeLinker().defaultLookup().findOrThrow("ioctl"),
              FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, ADDRESS),
              Linker.Option.firstVariadicArg(2));

  Screen(Console console) {
    this.console = console;
  }

  /** The text must be escaped already. Lines that are too long are cut. */
  void draw(String text) {
    String lines = text.lines().map(line -> ERASE_LINE + line + "\n").collect(Collectors.joining());
    console.print(HOME + WRAP_OFF + lines + ERASE_BELOW + WRAP_ON);
  }

  /** In lines, as it is now. */
  int height() {
    try (Arena arena = Arena.ofConfined()) {
      // struct winsize: rows, columns, and two sizes in pixels.
      MemorySegment size = arena.allocate(JAVA_SHORT, 4);
      int status = (int) ioctl.invokeExact(STANDARD_OUTPUT, TIOCGWINSZ, size);
      int rows = Short.toUnsignedInt(size.get(JAVA_SHORT, 0));
      return status == 0 && rows > 0 ? rows : USUAL_HEIGHT;
    } catch (Throwable e) {
      throw new IllegalStateException("cannot call ioctl", e);
    }
  }
}
