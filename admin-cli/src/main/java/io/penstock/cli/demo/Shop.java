package io.penstock.cli.demo;

import io.penstock.cli.console.Console;
import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import io.penstock.operations.FailureText;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Made-up traffic that gives each page of the console something to show: a load that swells and
 * ebbs, transactions, a group that keeps up, and a stock client that falls behind at each peak.
 * Every client has a thread of its own.
 */
final class Shop implements AutoCloseable {
  /** So that a demo that is forgotten does not fill the disk. */
  static final Map<String, String> BROKER_SETTINGS =
      Map.of(
          "log.segment.bytes",
          String.valueOf(8 << 20),
          "log.retention.bytes",
          String.valueOf(16 << 20),
          "log.retention.check.interval.ms",
          "10000",
          "group.initial.rebalance.delay.ms",
          "0");

  private static final Duration TICK = Duration.ofMillis(100);
  private static final Duration CLOSE_WAIT = Duration.ofSeconds(10);
  private static final double WAVE_SECONDS = 40;
  private static final int MEAN_CLICKS_A_TICK = 400;
  private static final int CLICKS_AN_ORDER = 10;
  private static final List<String> ITEMS = List.of("kettle", "lamp", "rug", "stool", "vase");

  private final Map<String, Object> settings;
  private final Console console;
  private final CountDownLatch closing = new CountDownLatch(1);
  private final List<Thread> threads = new ArrayList<>();

  private Shop(Map<String, Object> settings, Console console) {
    this.settings = Map.copyOf(settings);
    this.console = console;
  }

  static Shop open(Map<String, Object> settings, Console console)
      throws ExecutionException, InterruptedException {
    try (Admin admin = Admin.create(settings)) {
      var topics = List.of(topic("clicks", 6), topic("orders", 3), topic("payments", 2));
      admin.createTopics(topics).all().get();
    }
    Shop shop = new Shop(settings, console);
    shop.start("storefront", shop::sell);
    shop.start("checkout", shop::charge);
    shop.start("shipping", shop::ship);
    shop.start("analytics", shop::analyse);
    return shop;
  }

  @Override
  public void close() {
    closing.countDown();
    try {
      for (Thread thread : threads) {
        thread.join(CLOSE_WAIT);
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  private void sell(Map<String, Object> own) throws InterruptedException {
    try (Producer<String, String> producer = producer(own)) {
      var random = ThreadLocalRandom.current();
      long orders = 0;
      for (long tick = 0; rests(TICK); tick++) {
        double seconds = (double) (tick * TICK.toMillis()) / 1000;
        double swell = 1 + 0.5 * Math.sin(2 * Math.PI * seconds / WAVE_SECONDS);
        double clicks = MEAN_CLICKS_A_TICK * swell * random.nextDouble(0.6, 1.4);
        for (int i = 0; i < clicks; i++) {
          String customer = "customer-" + random.nextInt(1000);
          String item = ITEMS.get(random.nextInt(ITEMS.size()));
          var _ = producer.send(new ProducerRecord<>("clicks", customer, "GET /items/" + item));
          if (i % CLICKS_AN_ORDER == 0) {
            String json =
                String.format(
                    Locale.ROOT,
                    "{\"order\":%d,\"item\":\"%s\",\"quantity\":%d}",
                    ++orders,
                    item,
                    random.nextInt(1, 5));
            var order = new ProducerRecord<>("orders", customer, json);
            order
                .headers()
                .add("channel", (i % 3 == 0 ? "app" : "web").getBytes(StandardCharsets.UTF_8));
            var _ = producer.send(order);
          }
        }
      }
    }
  }

  private void charge(Map<String, Object> own) throws InterruptedException {
    own.put("transactional.id", "checkout");
    try (Producer<String, String> producer = producer(own)) {
      producer.initTransactions();
      for (long payment = 0; isOpen(); ) {
        producer.beginTransaction();
        for (int i = 0; i < 30 && rests(TICK); i++) {
          String json = "{\"cents\":" + ThreadLocalRandom.current().nextInt(500, 20_000) + "}";
          var _ = producer.send(new ProducerRecord<>("payments", "payment-" + ++payment, json));
        }
        producer.commitTransaction();
      }
    }
  }

  private void ship(Map<String, Object> own) {
    try (Consumer<String, String> consumer = new PenstockConsumer<>(inGroup(own, "shipping"))) {
      consumer.subscribe(List.of("orders", "payments"));
      while (isOpen()) {
        consumer.poll(TICK);
      }
    }
  }

  private void analyse(Map<String, Object> own) throws InterruptedException {
    own.put("max.poll.records", MEAN_CLICKS_A_TICK * 11 / 10);
    try (Consumer<String, String> consumer = new KafkaConsumer<>(inGroup(own, "analytics"))) {
      consumer.subscribe(List.of("clicks"));
      while (rests(TICK)) {
        consumer.poll(TICK);
      }
    }
  }

  private void start(String name, Job job) {
    Map<String, Object> own = new HashMap<>(settings);
    own.put("client.id", name);
    Runnable work =
        () -> {
          try {
            job.run(own);
          } catch (InterruptedException | RuntimeException e) {
            // The console may well have deleted its topic, and the rest goes on.
            console.note("The demo's " + name + " stopped: " + FailureText.describe(e, _ -> ""));
          }
        };
    threads.add(Thread.ofPlatform().name("demo-" + name).daemon().start(work));
  }

  private boolean isOpen() {
    return closing.getCount() > 0;
  }

  /** Returns false as soon as the shop closes. */
  private boolean rests(Duration time) throws InterruptedException {
    return !closing.await(time.toNanos(), TimeUnit.NANOSECONDS);
  }

  private static NewTopic topic(String name, int partitions) {
    return new NewTopic(name, partitions, (short) 1);
  }

  private static Producer<String, String> producer(Map<String, Object> own) {
    own.put("key.serializer", StringSerializer.class);
    own.put("value.serializer", StringSerializer.class);
    return new PenstockProducer<>(own);
  }

  private static Map<String, Object> inGroup(Map<String, Object> own, String group) {
    own.put("group.id", group);
    own.put("auto.offset.reset", "earliest");
    own.put("auto.commit.interval.ms", 500);
    own.put("isolation.level", "read_committed");
    own.put("key.deserializer", StringDeserializer.class);
    own.put("value.deserializer", StringDeserializer.class);
    return own;
  }

  @FunctionalInterface
  private interface Job {
    void run(Map<String, Object> settings) throws InterruptedException;
  }
}
