/**
 * What a page is made of: its request, its reply, and the parts that pages share. A request belongs
 * to its own thread; an account is shared by many.
 */
@NullMarked
package io.penstock.console.page;

import org.jspecify.annotations.NullMarked;
