package io.penstock.rdma;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Marks a test or a class that needs the RDMA device at {@code $RDMA_ADDR}, as {@code
 * tools/rdma-tests} provides. Without one its tests are skipped. After each test, the kernel must
 * count as many verbs objects for this process as it did before.
 */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@Inherited
@Tag("rdma")
@ExtendWith(RdmaDevice.class)
public @interface RdmaTest {}
