package io.penstock.broker.group;

import org.jspecify.annotations.Nullable;

/**
 * Who a client claims to be: a member of a group, in one generation or member epoch.
 *
 * <p>A generation of -1 with an empty member id is a consumer that assigns its own partitions. It
 * may commit only while the group has no members.
 */
public record MemberIdentity(
    String groupId, String memberId, @Nullable String instanceId, int generation) {}
