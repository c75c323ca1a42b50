@import io.penstock.console.page.Url
@import io.penstock.console.topics.TopicSettingsPage
@import io.penstock.operations.topic.SettingInForce
@param TopicSettingsPage.Edit edit
!{var setting = edit.setting();}
@template.parts.heading(title = setting.key(), note = setting.meaning(), parent = "Settings of " + edit.topic(), parentUrl = Url.of("topics", edit.topic(), "settings"))
<form class="card narrow stack" method="post" action="${Url.of("topics", edit.topic(), "settings", setting.key())}">
  <dl class="facts">
    <dt>Now</dt>
    <dd>${TopicSettingsPage.words(setting.key(), setting.value())}</dd>
    @if(setting.inherited() != null)
      <dt>Default</dt>
      <dd>${TopicSettingsPage.words(setting.key(), setting.inherited())}</dd>
    @endif
  </dl>
  @template.parts.field(name = "value", label = "Value", value = edit.typed(), type = setting.value() == null ? "password" : "text",
    hint = setting.key().endsWith(".ms") ? "Milliseconds, or with a unit: 90s, 15m, 2h, 7d." : setting.key().endsWith(".bytes") ? "Bytes, or with a unit: 64MiB, 10GB." : null)
  <div class="actions">
    <button class="primary">Save</button>
    @if(setting.source() == SettingInForce.Source.TOPIC)
      <button name="reset">Reset to the default</button>
    @endif
  </div>
</form>
