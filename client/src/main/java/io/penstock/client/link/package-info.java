/** Why a client could not use a transport. Part of the API; values are safe for any thread. */
@NullMarked
package io.penstock.client.link;

import org.jspecify.annotations.NullMarked;
