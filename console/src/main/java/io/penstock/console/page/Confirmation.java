package io.penstock.console.page;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The question before something is destroyed.
 *
 * @param title such as "Delete the topic orders?"
 * @param losses what goes, one line each
 * @param button such as "Delete topic"
 * @param action where the answer is posted, with {@code fields}
 * @param typedName what the user must type into the field "confirm", which the handler checks
 */
public record Confirmation(
    String title,
    List<String> losses,
    String button,
    Url action,
    Map<String, String> fields,
    @Nullable String typedName,
    Url cancel) {}
