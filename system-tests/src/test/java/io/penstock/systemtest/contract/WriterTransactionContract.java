package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.pollValues;
import static io.penstock.systemtest.contract.TransactionContract.at;
import static io.penstock.systemtest.contract.TransactionContract.committedReader;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RecordTooLargeException;

/** Transactions of the zero-copy writer, which only Penstock's client has. */
interface WriterTransactionContract {
  @ContractTest
  default void aWriterCommitsAndAbortsRecordsWithOffsets(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Consumer<String, String> member = fixture.member();
    PartitionWriter writer =
        fixture.client("transactional.id", fixture.newName()).openWriter(partition);
    assertThatIllegalStateException().isThrownBy(() -> append(writer, "early"));
    writer.initTransactions();

    writer.beginTransaction();
    append(writer, "first");
    writer.sendOffsetsToTransaction(at(partition, 1), member.groupMetadata());
    writer.commitTransaction();
    assertThatIllegalStateException().isThrownBy(() -> append(writer, "outside"));

    writer.beginTransaction();
    append(writer, "stored");
    writer.sync();
    writer.sendOffsetsToTransaction(at(partition, 2), member.groupMetadata());
    append(writer, "unsent");
    writer.abortTransaction();
    assertThat(writer.poll()).isZero();

    commit(writer, "last");
    assertThat(pollValues(committedReader(fixture, partition), 2)).containsExactly("first", "last");
    assertThat(member.committed(Set.of(partition))).isEqualTo(at(partition, 1));
  }

  @ContractTest
  default void aWritersFailureLastsUntilItAborts(Fixture fixture) {
    TopicPartition partition = fixture.partition("max.message.bytes", "1000");
    PartitionWriter writer = begun(fixture.client(), partition, fixture.newName());
    append(writer, "x".repeat(2000));
    assertThatThrownBy(writer::commitTransaction).isInstanceOf(RecordTooLargeException.class);
    assertThatThrownBy(() -> append(writer, "more")).isInstanceOf(RecordTooLargeException.class);
    writer.abortTransaction();

    commit(writer, "next");
    assertThat(pollValues(committedReader(fixture, partition), 1)).containsExactly("next");
  }

  @ContractTest
  default void aWritersTransactionEndsWithItsSuccessorOrItsClose(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    PenstockClient client = fixture.client("transaction.timeout.ms", 900_000);
    String id = fixture.newName();
    PartitionWriter old = begun(client, partition, id);
    begun(client, partition, id).close();
    assertThatThrownBy(old::commitTransaction).isInstanceOf(ProducerFencedException.class);

    PartitionWriter plain = client.openWriter(partition);
    assertThatIllegalStateException().isThrownBy(plain::initTransactions);
    append(plain, "plain");
    plain.sync();
    assertThat(pollValues(committedReader(fixture, partition), 1)).containsExactly("plain");
  }

  /** A writer with one record stored in an open transaction. */
  private static PartitionWriter begun(PenstockClient client, TopicPartition partition, String id) {
    PartitionWriter writer = client.openWriter(partition, id);
    writer.initTransactions();
    writer.beginTransaction();
    append(writer, "open");
    writer.sync();
    return writer;
  }

  private static void commit(PartitionWriter writer, String value) {
    writer.beginTransaction();
    append(writer, value);
    writer.commitTransaction();
  }

  private static void append(PartitionWriter writer, String value) {
    writer.append(value.getBytes(UTF_8));
  }
}
