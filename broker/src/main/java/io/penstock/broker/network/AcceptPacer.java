package io.penstock.broker.network;

import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.concurrent.TimeUnit;

/**
 * Stops a listener accepting while connections come too fast. They wait in the kernel's backlog,
 * where they cost the broker nothing.
 */
final class AcceptPacer extends ChannelInboundHandlerAdapter {
  private final ConnectionQuota quota;

  AcceptPacer(ConnectionQuota quota) {
    this.quota = quota;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object accepted) {
    long pauseNs = quota.pauseAfterAcceptNs(System.nanoTime());
    if (pauseNs > 0) {
      ChannelConfig config = context.channel().config();
      config.setAutoRead(false);
      var _ =
          context
              .executor()
              .schedule(() -> config.setAutoRead(true), pauseNs, TimeUnit.NANOSECONDS);
    }
    context.fireChannelRead(accepted);
  }
}
