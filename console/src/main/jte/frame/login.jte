@import io.penstock.console.page.Url
@param Url action
<form class="card narrow centred stack" method="post" action="${action}">
  <div>
    <h1>Log in</h1>
    <p class="muted">With your Kafka credentials. You can see and do what your ACLs allow.</p>
  </div>
  @template.parts.field(name = "user", label = "User", autocomplete = "username", required = true)
  @template.parts.field(name = "password", label = "Password", type = "password", autocomplete = "current-password", required = true)
  <button class="primary">Log in</button>
</form>
