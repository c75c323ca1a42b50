package io.penstock.broker.raft;

import static io.penstock.protocol.codec.Codec.INT32;
import static io.penstock.protocol.codec.Codec.INT8;
import static io.penstock.protocol.codec.Codec.TEXT;

import io.penstock.protocol.codec.Codec;
import io.penstock.protocol.codec.FieldReader;
import io.penstock.protocol.codec.FieldWriter;
import io.penstock.protocol.codec.Schema;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourcePatternFilter;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/** The bytes of Kafka's classes in the metadata. They are not records, so none can be derived. */
final class KafkaCodecs {
  private static final Codec<@Nullable String> OPTIONAL_TEXT = Codec.optional(TEXT);

  /** An int32 code, 0 for none, and an optional message. */
  static final Codec<@Nullable ApiException> ERROR =
      new Codec<@Nullable ApiException>(KafkaCodecs::writeError, KafkaCodecs::readError);

  private KafkaCodecs() {}

  static void declareForRecords(Schema schema) {
    schema
        .type(ScramMechanism.class, INT8.as(ScramMechanism::fromType, ScramMechanism::type))
        .type(AclBinding.class, new Codec<>(KafkaCodecs::writeAcl, KafkaCodecs::readAcl));
  }

  static void declareForCommands(Schema schema) {
    schema
        .type(ElectionType.class, INT8.as(ElectionType::valueOf, type -> type.value))
        .type(
            TopicPartition.class,
            new Codec<>(
                (out, name) -> out.write(TEXT, name.topic()).write(INT32, name.partition()),
                in -> new TopicPartition(in.read(TEXT), in.read(INT32))))
        .type(AlterConfigOp.class, new Codec<>(KafkaCodecs::writeChange, KafkaCodecs::readChange))
        .type(
            AclBindingFilter.class, new Codec<>(KafkaCodecs::writeFilter, KafkaCodecs::readFilter));
  }

  private static void writeError(FieldWriter out, @Nullable ApiException error) {
    out.write(INT32, error == null ? 0 : (int) Errors.forException(error).code())
        .write(OPTIONAL_TEXT, error == null ? null : error.getMessage());
  }

  private static @Nullable ApiException readError(FieldReader in) {
    short code = in.read(INT32).shortValue();
    String message = in.read(OPTIONAL_TEXT);
    return code == 0 ? null : Errors.forCode(code).exception(message);
  }

  private static void writeChange(FieldWriter out, AlterConfigOp change) {
    out.write(TEXT, change.configEntry().name())
        .write(OPTIONAL_TEXT, change.configEntry().value())
        .write(INT8, change.opType().id());
  }

  private static AlterConfigOp readChange(FieldReader in) {
    ConfigEntry entry = new ConfigEntry(in.read(TEXT), in.read(OPTIONAL_TEXT));
    AlterConfigOp.OpType operation = AlterConfigOp.OpType.forId(in.read(INT8));
    if (operation == null) {
      throw new IllegalArgumentException("Unknown operation on config " + entry.name());
    }
    return new AlterConfigOp(entry, operation);
  }

  private static void writeAcl(FieldWriter out, AclBinding acl) {
    out.write(INT8, acl.pattern().resourceType().code())
        .write(TEXT, acl.pattern().name())
        .write(INT8, acl.pattern().patternType().code())
        .write(TEXT, acl.entry().principal())
        .write(TEXT, acl.entry().host())
        .write(INT8, acl.entry().operation().code())
        .write(INT8, acl.entry().permissionType().code());
  }

  private static AclBinding readAcl(FieldReader in) {
    return new AclBinding(
        new ResourcePattern(
            ResourceType.fromCode(in.read(INT8)),
            in.read(TEXT),
            PatternType.fromCode(in.read(INT8))),
        new AccessControlEntry(
            in.read(TEXT),
            in.read(TEXT),
            AclOperation.fromCode(in.read(INT8)),
            AclPermissionType.fromCode(in.read(INT8))));
  }

  private static void writeFilter(FieldWriter out, AclBindingFilter filter) {
    out.write(INT8, filter.patternFilter().resourceType().code())
        .write(OPTIONAL_TEXT, filter.patternFilter().name())
        .write(INT8, filter.patternFilter().patternType().code())
        .write(OPTIONAL_TEXT, filter.entryFilter().principal())
        .write(OPTIONAL_TEXT, filter.entryFilter().host())
        .write(INT8, filter.entryFilter().operation().code())
        .write(INT8, filter.entryFilter().permissionType().code());
  }

  private static AclBindingFilter readFilter(FieldReader in) {
    return new AclBindingFilter(
        new ResourcePatternFilter(
            ResourceType.fromCode(in.read(INT8)),
            in.read(OPTIONAL_TEXT),
            PatternType.fromCode(in.read(INT8))),
        new AccessControlEntryFilter(
            in.read(OPTIONAL_TEXT),
            in.read(OPTIONAL_TEXT),
            AclOperation.fromCode(in.read(INT8)),
            AclPermissionType.fromCode(in.read(INT8))));
  }
}
