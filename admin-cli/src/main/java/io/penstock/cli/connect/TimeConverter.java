package io.penstock.cli.connect;

import io.penstock.operations.CommandException;
import io.penstock.operations.text.Times;
import java.time.Instant;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** An option's point in time. */
public final class TimeConverter implements ITypeConverter<Instant> {
  public static final String FORMS = Times.FORMS;

  @Override
  public Instant convert(String text) {
    try {
      return Times.parse(text);
    } catch (CommandException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }
}
