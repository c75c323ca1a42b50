package io.penstock.cli.console;

import io.penstock.operations.text.ByteSize;
import io.penstock.operations.text.Text;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lays out records as aligned columns, so that a table and its JSON can never disagree. */
public final class Table {
  private static final int GAP = 2;

  private Table() {}

  /** A column for each component: {@code logEnd} is headed LOG-END, and nothing shows as "-". */
  public static <R extends Record> String render(Class<R> type, List<R> rows) {
    List<RecordComponent> columns = List.of(type.getRecordComponents());
    List<List<String>> lines = new ArrayList<>();
    lines.add(columns.stream().map(Table::heading).toList());
    for (R row : rows) {
      lines.add(columns.stream().map(column -> cell(valueOf(column, row))).toList());
    }
    int[] widths = new int[columns.size()];
    for (List<String> line : lines) {
      for (int i = 0; i < widths.length; i++) {
        widths[i] = Math.max(widths[i], width(line.get(i)));
      }
    }
    StringBuilder text = new StringBuilder();
    for (List<String> line : lines) {
      for (int i = 0; i < widths.length - 1; i++) {
        text.append(line.get(i)).repeat(' ', widths[i] + GAP - width(line.get(i)));
      }
      text.append(line.getLast()).append('\n');
    }
    return text.toString();
  }

  /** One row as {@code name=value} pairs, for output that can't wait to learn its widths. */
  public static String pairs(Record row) {
    return Stream.of(row.getClass().getRecordComponents())
        .map(column -> column.getName() + "=" + cell(valueOf(column, row)))
        .collect(Collectors.joining(" "));
  }

  private static int width(String cell) {
    return cell.codePointCount(0, cell.length());
  }

  private static String heading(RecordComponent column) {
    // Such a cell has a unit of its own.
    String name =
        column.getType() == ByteSize.class
            ? column.getName().replaceFirst("Bytes$", "")
            : column.getName();
    return name.replaceAll("(?=[A-Z])", "-").toUpperCase(Locale.ROOT);
  }

  private static String cell(@Nullable Object value) {
    Stream<?> parts = value instanceof Collection<?> all ? all.stream() : Stream.ofNullable(value);
    String text = parts.map(String::valueOf).collect(Collectors.joining(","));
    return text.isEmpty() ? "-" : Text.escape(text);
  }

  private static @Nullable Object valueOf(RecordComponent column, Record row) {
    Method accessor = column.getAccessor();
    accessor.setAccessible(true);
    try {
      return accessor.invoke(row);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot read " + column, e);
    }
  }
}
