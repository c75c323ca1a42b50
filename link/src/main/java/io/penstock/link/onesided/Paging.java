package io.penstock.link.onesided;

import io.penstock.link.PagedParker;
import io.penstock.link.Transport;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.GrantPager;
import io.penstock.rdma.Pager;
import io.penstock.rdma.TransportException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A read link's pager, which it asks for when it first sleeps. Without one it only wakes later. */
final class Paging {
  private static final Logger LOG = LoggerFactory.getLogger(Paging.class);

  private final LinkSession session;
  private final Requests requests;
  private boolean asked;
  private @Nullable Pager pager;

  Paging(LinkSession session, Requests requests) {
    this.session = session;
    this.requests = requests;
  }

  /** Whether a page would end the caller's next sleep. A link always has the same wake-up. */
  boolean reaches(Runnable wakeup) {
    if (session.transport() != Transport.SHM
        || !(wakeup instanceof PagedParker parker)
        || !PagedParker.hearsPagers()) {
      return false;
    }
    if (!asked) {
      asked = true;
      requests.ask(
          new GrantPager(), Granted.class, granted -> attach(granted, parker), Paging::doWithout);
    }
    return pager != null;
  }

  /** Whether a page has come, perhaps since the link last looked at the status. */
  boolean takePages() {
    return pager != null && pager.take();
  }

  private void attach(Granted granted, PagedParker parker) {
    Pager attached = session.endpoint().attachPager(granted.grant().bytes());
    try {
      parker.listenTo(attached);
      pager = attached;
    } catch (TransportException e) {
      doWithout(e);
    }
  }

  private static void doWithout(Exception cause) {
    LOG.debug("No pager; wake-ups come on the control connection", cause);
  }
}
