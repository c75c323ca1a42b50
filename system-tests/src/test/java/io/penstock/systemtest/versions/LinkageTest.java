package io.penstock.systemtest.versions;

import static java.lang.classfile.ClassFile.ACC_ABSTRACT;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Links the client's class files against each version. The JVM does so lazily, so a run finds only
 * the faults on its own path.
 */
@ParameterizedClass
@EnumSource
class LinkageTest {
  private static final Pattern PINNED_LIBRARIES =
      Pattern.compile("(org/apache/kafka|org/slf4j|net/jpountz|com/github/luben|org/xerial)/.*");

  /** What older versions lack, with the first that has it. Each is reached only where it exists. */
  private static final Map<String, Pinned> GUARDED =
      Map.of(
          "Collector uses ConsumerRecords.<init>", Pinned.V4_0,
          "Decoder uses ConsumerRecord.<init>", Pinned.V4_0,
          "Membership uses Consumer.subscribe", Pinned.V4_0,
          "PenstockConsumer uses CloseOptions", Pinned.V4_1,
          "PenstockConsumer uses CloseOptions$GroupMembershipOperation", Pinned.V4_1,
          "PenstockConsumer uses Consumer.close", Pinned.V4_1,
          "Plugins uses ProducerInterceptor.onAcknowledgement", Pinned.V4_1);

  private static final List<Path> OUR_FOLDERS =
      Stream.of("rdma-io", "protocol", "link", "client")
          .map(module -> Machine.checkout().resolve(module, "target", "classes"))
          .toList();

  @Parameter Pinned version;

  private final Map<String, Optional<ClassModel>> models = new HashMap<>();
  private URLClassLoader files;

  @BeforeEach
  void open() throws IOException {
    List<URL> urls = new ArrayList<>();
    for (Path path : Stream.concat(OUR_FOLDERS.stream(), version.jars().stream()).toList()) {
      urls.add(path.toUri().toURL());
    }
    files = new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }

  @AfterEach
  void close() throws IOException {
    files.close();
  }

  @Test
  void everythingThatWeUseExists() throws IOException {
    Set<String> missing = new TreeSet<>();
    for (ClassModel ours : ourClasses()) {
      for (PoolEntry entry : ours.constantPool()) {
        lack(entry).ifPresent(what -> missing.add(shortName(ours.thisClass()) + " uses " + what));
      }
    }

    assertThat(missing)
        .containsExactlyInAnyOrderElementsOf(
            GUARDED.keySet().stream().filter(use -> version.isBefore(GUARDED.get(use))).toList());
  }

  @Test
  void everyAbstractMethodIsImplemented() throws IOException {
    List<ClassModel> concrete =
        ourClasses().stream()
            .filter(ours -> (ours.flags().flagsMask() & ACC_ABSTRACT) == 0)
            .toList();
    assertThat(concrete)
        .extracting(ours -> shortName(ours.thisClass()))
        .contains("PenstockProducer", "PenstockConsumer");

    for (ClassModel ours : concrete) {
      Map<Boolean, Set<String>> byAbstract =
          lineage(ours)
              .flatMap(type -> type.methods().stream())
              .collect(
                  Collectors.partitioningBy(
                      method -> (method.flags().flagsMask() & ACC_ABSTRACT) != 0,
                      Collectors.mapping(LinkageTest::signature, Collectors.toSet())));
      assertThat(byAbstract.get(true))
          .as(shortName(ours.thisClass()))
          .isSubsetOf(byAbstract.get(false));
    }
  }

  /** The class or member that the entry names, if this version lacks it. */
  private Optional<String> lack(PoolEntry entry) {
    return switch (entry) {
      case ClassEntry type when isPinned(type) && model(type).isEmpty() ->
          Optional.of(shortName(type));
      case MemberRefEntry member when isPinned(member.owner()) ->
          model(member.owner())
              .filter(owner -> lineage(owner).noneMatch(type -> declares(type, member)))
              .map(_ -> shortName(member.owner()) + "." + member.name());
      default -> Optional.empty();
    };
  }

  private static boolean declares(ClassModel type, MemberRefEntry member) {
    Stream<String> fields = type.fields().stream().map(f -> "" + f.fieldName() + f.fieldType());
    boolean inherits = !member.name().equalsString("<init>");
    return (inherits || type.thisClass().equals(member.owner()))
        && Stream.concat(fields, type.methods().stream().map(LinkageTest::signature))
            .anyMatch(("" + member.name() + member.type())::equals);
  }

  /** A class and all its supertypes. */
  private Stream<ClassModel> lineage(ClassModel type) {
    return Stream.concat(
        Stream.of(type),
        Stream.concat(type.superclass().stream(), type.interfaces().stream())
            .flatMap(parent -> model(parent).stream())
            .flatMap(this::lineage));
  }

  /** All that can run beside this version: share consumers are refused before 4.2. */
  private List<ClassModel> ourClasses() throws IOException {
    List<ClassModel> classes = new ArrayList<>();
    for (Path folder : OUR_FOLDERS) {
      try (Stream<Path> tree = Files.walk(folder.resolve("io"))) {
        tree.map(file -> folder.relativize(file).toString())
            .filter(file -> file.endsWith(".class"))
            .filter(file -> !(version.isBefore(Pinned.V4_2) && file.contains("/client/share/")))
            .forEach(file -> classes.add(read(file).orElseThrow()));
      }
    }
    return classes;
  }

  private Optional<ClassModel> model(ClassEntry type) {
    return read(type.asInternalName() + ".class");
  }

  private Optional<ClassModel> read(String file) {
    return models.computeIfAbsent(
        file,
        _ -> {
          try (InputStream bytes = files.getResourceAsStream(file)) {
            return bytes == null
                ? Optional.empty()
                : Optional.of(ClassFile.of().parse(bytes.readAllBytes()));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  private static boolean isPinned(ClassEntry type) {
    return PINNED_LIBRARIES.matcher(type.asInternalName()).matches();
  }

  private static String signature(MethodModel method) {
    return "" + method.methodName() + method.methodType();
  }

  private static String shortName(ClassEntry type) {
    return type.asSymbol().displayName();
  }
}
