package io.penstock.broker.onesided;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.penstock.broker.group.MemberCommits;
import io.penstock.broker.group.MemberIdentity;
import io.penstock.broker.group.PartitionOffset;
import io.penstock.protocol.slot.SlotLayout;
import io.penstock.protocol.slot.SlotResult;
import io.penstock.rdma.shm.SharedPage;
import io.penstock.stress.Pool;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.Uuid;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;

/**
 * A member has committed 1, and commits 2 and reads the result while the broker sweeps. The results
 * are what the member was told, what the coordinator had got by then, and what it has in the end.
 */
@JCStressTest
@Outcome(
    id = {"0, [012], 2", "1, [12], 2", "2, 2, 2"},
    expect = ACCEPTABLE,
    desc = "Told no more than is stored")
@Outcome(expect = FORBIDDEN, desc = "Told too early, torn, or lost")
@State
public class SlotOrdering {
  private static final Pool<Member> MEMBERS = new Pool<>(Member::new);
  private static final int READS = 8;

  /** A member's slot, and a coordinator that stores at once. */
  private static final class Member implements MemberCommits {
    final SharedPage page = new SharedPage(SlotLayout.lengthBytes(1));
    final ByteBuffer feedback = page.clients().openMirror(0, SlotLayout.feedbackBytes(1)).view();
    final SlotResult result = new SlotResult(1);
    final Slots slots =
        new Slots(
            this,
            new MemberIdentity("g", "m", null, 1),
            List.of(new TopicIdPartition(Uuid.ONE_UUID, 0, "t")),
            _ -> true,
            page.brokers());
    long word;

    /** Not volatile: only the result's own ordering may make it visible. */
    long storedOffset = -1;

    void commitNext() {
      long next = SlotLayout.word(SlotLayout.offset(word) + 1, 0);
      page.clients().postCompareAndSwap(SlotLayout.requestPosition(1, 0), word, next);
      word = next;
    }

    @Override
    public CompletableFuture<Void> commit(
        MemberIdentity member, Source source, List<PartitionOffset> offsets) {
      storedOffset = offsets.getFirst().offset();
      return CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletableFuture<Void> attach(MemberIdentity member, Source source) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void detach(MemberIdentity member, Source source) {
      throw new UnsupportedOperationException();
    }
  }

  private final Member member = MEMBERS.take();
  private final long base = member.storedOffset;

  public SlotOrdering() {
    member.result.readFrom(member.feedback, 0);
    member.commitNext();
  }

  @Actor
  public void member(III_Result result) {
    member.commitNext();
    for (int i = 0; i < READS && !member.result.readFrom(member.feedback, 0); i++) {}
    result.r1 = (int) (SlotLayout.offset(member.result.stored(0)) - base);
    result.r2 = (int) (member.storedOffset - base);
  }

  @Actor
  public void broker() {
    member.slots.sweep(true);
  }

  @Arbiter
  public void afterwards(III_Result result) {
    member.slots.sweep(true);
    result.r3 = (int) (member.storedOffset - base);
    MEMBERS.giveBack(member);
  }
}
