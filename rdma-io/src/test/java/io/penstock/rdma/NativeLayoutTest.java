package io.penstock.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Has the C compiler check every offset and constant that the module takes from a header. */
@EnabledOnOs(OS.LINUX)
class NativeLayoutTest {
  /** Constants whose C expression is not their own name. */
  private static final Map<String, String> EXPRESSIONS =
      Map.ofEntries(
          Map.entry("SUN_PATH", "offsetof(struct sockaddr_un, sun_path)"),
          Map.entry("MSGHDR_BYTES", "sizeof(struct msghdr)"),
          Map.entry("MSG_IOV", "offsetof(struct msghdr, msg_iov)"),
          Map.entry("MSG_IOVLEN", "offsetof(struct msghdr, msg_iovlen)"),
          Map.entry("MSG_CONTROL", "offsetof(struct msghdr, msg_control)"),
          Map.entry("MSG_CONTROLLEN", "offsetof(struct msghdr, msg_controllen)"),
          Map.entry("MSG_FLAGS", "offsetof(struct msghdr, msg_flags)"),
          Map.entry("CMSG_LEVEL", "offsetof(struct cmsghdr, cmsg_level)"),
          Map.entry("CMSG_TYPE", "offsetof(struct cmsghdr, cmsg_type)"),
          Map.entry("CMSG_DATA", "CMSG_LEN(0)"),
          Map.entry("EVENT_DATA", "offsetof(struct epoll_event, data)"),
          Map.entry("EVENT_BYTES", "sizeof(struct epoll_event)"),
          Map.entry("NLMSG_TYPE", "offsetof(struct nlmsghdr, nlmsg_type)"),
          Map.entry("RTM_TYPE", "NLMSG_HDRLEN + offsetof(struct rtmsg, rtm_type)"),
          Map.entry("ATTRIBUTES", "NLMSG_SPACE(sizeof(struct rtmsg))"),
          Map.entry("READABLE", "EPOLLIN"),
          Map.entry("WRITABLE", "EPOLLOUT"),
          Map.entry("HUNG_UP", "EPOLLHUP"),
          Map.entry("EDGE_TRIGGERED", "EPOLLET"));

  private final StringBuilder source = new StringBuilder("#define _GNU_SOURCE\n");
  private @TempDir Path folder;

  @Test
  void verbs() throws Exception {
    assumeTrue(
        Files.exists(Path.of("/usr/include/infiniband/verbs.h")), "needs libibverbs-dev installed");
    include("stddef", "infiniband/verbs");
    Class<?> ibv = Class.forName("io.penstock.rdma.verbs.Ibv");
    constants(ibv).forEach((name, value) -> expect("IBV_" + name, value));
    for (Class<?> layout : ibv.getDeclaredClasses()) {
      String type = "struct ibv" + lowerCase(layout.getSimpleName().replaceAll("[A-Z]", "_$0"));
      constants(layout)
          .forEach(
              (name, value) ->
                  expect(
                      name.equals("BYTES")
                          ? "sizeof(" + type + ")"
                          : "offsetof(" + type + ", " + lowerCase(name).replace("__", ".") + ")",
                      value));
    }
    assertCompiles();
  }

  @Test
  void libc() throws Exception {
    include("stddef", "errno", "fcntl", "poll", "unistd", "linux/capability");
    include("sys/epoll", "sys/mman", "sys/resource", "sys/socket", "sys/un", "linux/rtnetlink");
    Pattern fromHeader =
        Pattern.compile(
            "E[A-Z]+|POLLIN|(O|F|SEEK|PROT|MAP|MFD|AF|SO\\w+|SCM|MSG|EPOLL|RLIMIT|CAP|NETLINK|NLM|RT\\w+)_.*");
    for (String type :
        ("Descriptor Epoll Errno KernelNetwork Libc Mapping MemlockLimit MemoryFile Reactor"
                + " Tombstones UnixSocket")
            .split(" ", -1)) {
      constants(Class.forName("io.penstock.rdma.linux." + type))
          .forEach(
              (name, value) -> {
                if (EXPRESSIONS.containsKey(name) || fromHeader.matcher(name).matches()) {
                  expect(EXPRESSIONS.getOrDefault(name, name), value);
                }
              });
    }
    assertCompiles();
  }

  private static Map<String, Integer> constants(Class<?> type) throws IllegalAccessException {
    Map<String, Integer> constants = new LinkedHashMap<>();
    for (Field field : type.getDeclaredFields()) {
      if (Modifier.isStatic(field.getModifiers()) && field.getType() == int.class) {
        field.setAccessible(true);
        constants.put(field.getName(), field.getInt(null));
      }
    }
    return constants;
  }

  private static String lowerCase(String text) {
    return text.toLowerCase(Locale.ROOT);
  }

  private void include(String... headers) {
    Stream.of(headers).forEach(header -> source.append("#include <" + header + ".h>\n"));
  }

  private void expect(String expression, int value) {
    source.append("_Static_assert((int) (%s) == %d, \"%1$s\");\n".formatted(expression, value));
  }

  private void assertCompiles() throws IOException {
    assumeTrue(Files.exists(Path.of("/usr/bin/cc")), "needs a C compiler");
    Path file = Files.writeString(folder.resolve("layouts.c"), source);

    assertThat(source.toString().lines()).hasSizeGreaterThan(50);
    assertThat(SystemCommand.run(List.of("cc", "-fsyntax-only", file.toString()))).isEmpty();
  }
}
