@param String title
@template.parts.heading(title = title)
@template.parts.empty(title = "ACLs are off, so every client may do everything", advice = @`
  To turn them on, start the brokers with <code>authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer</code> and name your <code>super.users</code>.
`)
