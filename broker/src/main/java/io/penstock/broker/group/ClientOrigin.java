package io.penstock.broker.group;

/** Where a member joined from, as DescribeGroups shows it. */
record ClientOrigin(String clientId, String host) {}
