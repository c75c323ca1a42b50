// Usage: node round-trip.js HOST:PORT. Prints what it read back, and the group's offsets.
const { Kafka, CompressionTypes, Partitioners, logLevel } = require('kafkajs');

const topic = 'kafkajs';
const groupId = 'kafkajs';
const count = 6;

async function main() {
  const kafka = new Kafka({ brokers: [process.argv[2]], logLevel: logLevel.NOTHING });
  const admin = kafka.admin();
  await admin.connect();
  await admin.createTopics({ topics: [{ topic, numPartitions: 2 }] });

  const producer = kafka.producer({ idempotent: true, createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  const messages = Array.from({ length: count }, (_, i) => (
    { partition: i % 2, key: `key${i}`, value: `größe${i}`, headers: { index: `${i}` } }));
  await producer.send({ topic, messages, compression: CompressionTypes.GZIP });
  await producer.disconnect();

  const consumer = kafka.consumer({ groupId, maxWaitTimeInMs: 100 });
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  let seen = 0;
  await new Promise((resolve, reject) => {
    consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || reject(payload.error));
    consumer.run({
      eachMessage: async ({ message }) => {
        console.log(`${message.key} ${message.value} ${message.headers.index}`);
        if (++seen === count) resolve();
      },
    }).catch(reject);
  });
  console.log((await admin.describeGroups([groupId])).groups[0].state);
  await consumer.disconnect();

  const [{ partitions }] = await admin.fetchOffsets({ groupId, topics: [topic] });
  partitions.forEach(({ partition, offset }) => console.log(`committed ${partition} ${offset}`));
  await admin.disconnect();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
