package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.get;

import io.penstock.client.Transport;
import java.util.Map;
import org.apache.kafka.clients.admin.FeatureUpdate;
import org.apache.kafka.clients.admin.FeatureUpdate.UpgradeType;
import org.apache.kafka.clients.admin.UpdateFeaturesOptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Penstock's producer where transactions have no epochs of their own, as before Kafka 4. */
class OlderTransactionsOnKafkaTest implements TransactionContract {
  private static final String FEATURE = "transaction.version";

  @RegisterExtension
  static final ContractTarget target =
      ContractTarget.apacheKafka(PenstockClients.on(Transport.TCP));

  @BeforeAll
  static void downgrade() {
    var older = new FeatureUpdate((short) 1, UpgradeType.SAFE_DOWNGRADE);
    get(target.admin().updateFeatures(Map.of(FEATURE, older), new UpdateFeaturesOptions()).all());
    eventually()
        .until(
            () -> get(target.admin().describeFeatures().featureMetadata()).finalizedFeatures(),
            features -> features.get(FEATURE).maxVersionLevel() == 1);
  }
}
