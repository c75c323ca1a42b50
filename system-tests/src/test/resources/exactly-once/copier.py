"""Copies records in librdkafka's transactions, and aborts one now and then. Takes the brokers."""

import itertools
import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer

common = {"bootstrap.servers": sys.argv[1]}
producer = Producer(common | {"transactional.id": "librdkafka"})
consumer = Consumer(
    common
    | {
        "group.id": "librdkafka",
        "group.protocol": "consumer",
        "enable.auto.commit": False,
        "auto.offset.reset": "earliest",
    }
)


def retry(call, *arguments):
    while True:
        try:
            return call(*arguments)
        except KafkaException as failure:
            if not failure.args[0].retriable():
                raise


def abort():
    retry(producer.abort_transaction)
    for partition in consumer.committed(consumer.assignment()):
        if partition.offset < 0:
            partition.offset = OFFSET_BEGINNING
        consumer.seek(partition)


def copy(records, commit):
    producer.begin_transaction()
    for record in records:
        if record.error():
            raise KafkaException(record.error())
        producer.produce("librdkafka-out", record.value(), record.key())
    positions = consumer.position(consumer.assignment())
    retry(producer.send_offsets_to_transaction, positions, consumer.consumer_group_metadata())
    if commit:
        retry(producer.commit_transaction)
    else:
        producer.flush()
        abort()


retry(producer.init_transactions)
consumer.subscribe(["librdkafka-in"])
batches = filter(None, (consumer.consume(500, timeout=0.05) for _ in itertools.count()))
for number, batch in enumerate(batches, start=1):
    try:
        copy(batch, commit=number % 20 != 0)
    except KafkaException as failure:
        if not failure.args[0].txn_requires_abort():
            raise
        abort()
