package io.penstock.cli;

import io.penstock.cli.admin.AclsCommand;
import io.penstock.cli.admin.ConfigsCommand;
import io.penstock.cli.admin.GroupsCommand;
import io.penstock.cli.admin.QuotasCommand;
import io.penstock.cli.admin.TopicsCommand;
import io.penstock.cli.admin.TransactionsCommand;
import io.penstock.cli.admin.UsersCommand;
import io.penstock.cli.broker.BrokerCommand;
import io.penstock.cli.broker.PrepareCommand;
import io.penstock.cli.cluster.ClusterCommand;
import io.penstock.cli.console.Console;
import io.penstock.cli.demo.DemoCommand;
import io.penstock.cli.host.ConnectionsCommand;
import io.penstock.cli.host.DoctorCommand;
import io.penstock.cli.host.SoftRoceCommand;
import io.penstock.cli.log.LogCommand;
import io.penstock.cli.records.ConsumeCommand;
import io.penstock.cli.records.ProduceCommand;
import io.penstock.cli.top.TopCommand;
import io.penstock.cli.web.ConsoleCommand;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.IFactory;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/**
 * The {@code penstock} command.
 *
 * <p>To add a command, list its class in {@link #COMMANDS}. If it has a constructor that takes a
 * {@link Console}, it is given one. It reports a failure by throwing.
 */
@Command(
    name = "penstock",
    description = "A Kafka-compatible log broker whose clients read its memory directly.",
    synopsisSubcommandLabel = "COMMAND",
    mixinStandardHelpOptions = true,
    abbreviateSynopsis = true,
    sortOptions = false,
    scope = ScopeType.INHERIT,
    versionProvider = Penstock.Version.class)
public final class Penstock {
  private static final List<Class<?>> COMMANDS =
      List.of(
          DemoCommand.class,
          BrokerCommand.class,
          TopicsCommand.class,
          ProduceCommand.class,
          ConsumeCommand.class,
          GroupsCommand.class,
          TransactionsCommand.class,
          TopCommand.class,
          ConsoleCommand.class,
          AclsCommand.class,
          UsersCommand.class,
          QuotasCommand.class,
          ConfigsCommand.class,
          ClusterCommand.class,
          ConnectionsCommand.class,
          DoctorCommand.class,
          SoftRoceCommand.class,
          LogCommand.class,
          BenchCommand.class,
          PrepareCommand.class,
          ClasspathCommand.class);

  @Option(
      names = Logging.VERBOSE,
      scope = ScopeType.INHERIT,
      description = "Log more, and show the stack trace of an error.")
  boolean verbose;

  private Penstock() {}

  public static void main(String[] args) {
    Logging.configure(args);
    Console console = Console.system();
    int status = run(console, args);
    console.exit(status);
  }

  /** Runs one command and returns its exit status: 0, 1 for a failure, 2 for wrong usage. */
  public static int run(Console console, String... args) {
    BrokerCommand broker = BrokerCommand.ofPlainArguments(console, args);
    if (broker == null) {
      return parseAndRun(console, args);
    }
    try {
      return broker.call();
    } catch (Exception e) {
      return ErrorLine.report(console, e, /* verbose= */ false);
    }
  }

  private static int parseAndRun(Console console, String[] args) {
    Penstock root = new Penstock();
    StringWriter helpText = new StringWriter();
    CommandLine commandLine =
        withCommands(new CommandLine(root, new Factory(console)), args)
            .setOut(new PrintWriter(helpText))
            .setColorScheme(CommandLine.Help.defaultColorScheme(Ansi.OFF))
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setExpandAtFiles(false)
            .setUsageHelpWidth(100)
            .setUsageHelpLongOptionsMaxWidth(32)
            .setParameterExceptionHandler((e, _) -> ErrorLine.reportUsage(console, e))
            .setExecutionExceptionHandler((e, _, _) -> ErrorLine.report(console, e, root.verbose));
    int status = commandLine.execute(args);
    try {
      console.print(helpText.toString());
      return status;
    } catch (RuntimeException e) {
      return ErrorLine.report(console, e, root.verbose);
    }
  }

  /** Reflecting on every command costs more than most commands do, so add only the one named. */
  private static CommandLine withCommands(CommandLine root, String[] args) {
    for (Class<?> command : COMMANDS) {
      if (args.length > 0 && args[0].equals(command.getAnnotation(Command.class).name())) {
        return root.addSubcommand(command);
      }
    }
    COMMANDS.forEach(root::addSubcommand);
    return root.addSubcommand(CompletionCommand.class).addSubcommand(CommandLine.HelpCommand.class);
  }

  private record Factory(Console console) implements IFactory {
    @Override
    public <K> K create(Class<K> type) throws Exception {
      try {
        var constructor = type.getDeclaredConstructor(Console.class);
        constructor.setAccessible(true);
        return constructor.newInstance(console);
      } catch (NoSuchMethodException e) {
        return CommandLine.defaultFactory().create(type);
      }
    }
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Penstock.class.getPackage().getImplementationVersion();
      return new String[] {"penstock " + Objects.requireNonNullElse(version, "(not packaged)")};
    }
  }
}
