package io.penstock.operations.access;

import io.penstock.operations.CommandException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourcePatternFilter;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/** One ACL, in words. Lists of them are sorted. */
public record AclRow(
    String principal,
    String resource,
    String name,
    String pattern,
    String operation,
    String permission,
    String host) {

  /** Every rule, or one principal's. */
  public static List<AclRow> all(Admin admin, @Nullable String principal)
      throws ExecutionException, InterruptedException {
    var filter =
        new AclBindingFilter(
            ResourcePatternFilter.ANY,
            new AccessControlEntryFilter(
                principal == null ? null : AclRules.qualify(principal),
                null,
                AclOperation.ANY,
                AclPermissionType.ANY));
    return of(admin.describeAcls(filter).values().get());
  }

  /** Returns what was added. */
  public static List<AclRow> add(Admin admin, List<AclBinding> rules)
      throws ExecutionException, InterruptedException {
    admin.createAcls(rules).all().get();
    return of(rules);
  }

  /** Removes exactly these rules, and returns those that there were. */
  public static List<AclRow> remove(Admin admin, List<AclBinding> rules)
      throws ExecutionException, InterruptedException {
    var removed = admin.deleteAcls(rules.stream().map(AclBinding::toFilter).toList()).all().get();
    if (removed.isEmpty()) {
      throw new CommandException("no rule matches; 'penstock acls list' shows the rules");
    }
    return of(removed);
  }

  /** Kafka has no change of a rule. The new one comes first, so that a refusal loses nothing. */
  public void replaceWith(Admin admin, AclRow next)
      throws ExecutionException, InterruptedException {
    AclBinding going = binding();
    AclBinding coming = next.binding();
    if (!coming.equals(going)) {
      add(admin, List.of(coming));
      admin.deleteAcls(List.of(going.toFilter())).all().get();
    }
  }

  /** Refuses words such as {@code any}, which as a filter would match other rules too. */
  public AclBinding binding() {
    return new AclBinding(
        new ResourcePattern(
            constant(ResourceType.class, resource), name, constant(PatternType.class, pattern)),
        new AccessControlEntry(
            AclRules.qualify(principal),
            host,
            constant(AclOperation.class, operation),
            constant(AclPermissionType.class, permission)));
  }

  public static List<AclRow> of(Collection<AclBinding> rules) {
    return rules.stream().map(AclRow::of).sorted(Comparator.comparing(AclRow::toString)).toList();
  }

  private static AclRow of(AclBinding binding) {
    return new AclRow(
        binding.entry().principal(),
        word(binding.pattern().resourceType()),
        binding.pattern().name(),
        word(binding.pattern().patternType()),
        word(binding.entry().operation()),
        word(binding.entry().permissionType()),
        binding.entry().host());
  }

  public static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  private static <E extends Enum<E>> E constant(Class<E> type, String word) {
    for (E constant : type.getEnumConstants()) {
      if (word(constant).equals(word) && !List.of("any", "match", "unknown").contains(word)) {
        return constant;
      }
    }
    throw new CommandException("'%s' has no place in a rule".formatted(word));
  }
}
