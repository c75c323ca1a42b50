package io.penstock.broker.security;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AclIndexTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ALLOW ann * READ orders                         | READ orders     | ALLOWED
          ALLOW ann * READ orders                         | DESCRIBE orders | ALLOWED
          ALLOW ann * READ orders                         | WRITE orders    | DENIED
          ALLOW ann * READ orders                         | READ orders2    | UNCOVERED
          ALLOW bob * READ orders                         | READ orders     | DENIED
          ALLOW * * ALL *                                 | DELETE orders   | ALLOWED
          ALLOW ann 10.0.0.2 READ orders                  | READ orders     | DENIED
          ALLOW ann 10.0.0.1 READ ord+                    | READ orders     | ALLOWED
          ALLOW ann * READ ord+                           | READ ord        | ALLOWED
          ALLOW ann * READ ord+                           | READ or         | UNCOVERED
          ALLOW ann * ALL orders; DENY * * READ o+        | READ orders     | DENIED
          DENY ann * READ orders; ALLOW ann * ALL *       | READ orders     | DENIED
          DENY ann * READ orders; ALLOW ann * WRITE *     | DESCRIBE orders | ALLOWED
          ALLOW ann * ALTER_CONFIGS orders                | DESCRIBE_CONFIGS orders | ALLOWED
          """)
  void followsKafkasRules(String acls, String action, AclIndex.Verdict verdict) {
    String[] words = action.split(" ", -1);

    assertThat(
            indexOf(acls)
                .check(
                    "User:ann",
                    "10.0.0.1",
                    AclOperation.valueOf(words[0]),
                    ResourceType.TOPIC,
                    words[1]))
        .isEqualTo(verdict);
  }

  @ParameterizedTest
  @CsvSource({
    "ALLOW ann * WRITE a+; DENY ann * WRITE a, true",
    "ALLOW ann * WRITE ab+; DENY ann * WRITE a+, false",
    "ALLOW ann * WRITE a; DENY ann * ALL *, false",
    "ALLOW ann * READ a, false"
  })
  void findsWhetherAnyTopicIsWritable(String acls, boolean writable) {
    assertThat(
            indexOf(acls).allowsAny("User:ann", "10.0.0.1", AclOperation.WRITE, ResourceType.TOPIC))
        .isEqualTo(writable);
  }

  /** Each ACL is "PERMISSION USER HOST OPERATION TOPIC", and a plus marks a prefix. */
  private static AclIndex indexOf(String acls) {
    List<AclBinding> bindings = new ArrayList<>();
    for (String acl : acls.split("; ", -1)) {
      String[] words = acl.split(" ", -1);
      PatternType pattern = words[4].endsWith("+") ? PatternType.PREFIXED : PatternType.LITERAL;
      bindings.add(
          new AclBinding(
              new ResourcePattern(ResourceType.TOPIC, words[4].replace("+", ""), pattern),
              new AccessControlEntry(
                  "User:" + words[1],
                  words[2],
                  AclOperation.valueOf(words[3]),
                  AclPermissionType.valueOf(words[0]))));
    }
    return new AclIndex(bindings);
  }
}
