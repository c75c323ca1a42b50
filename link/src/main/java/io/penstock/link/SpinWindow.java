package io.penstock.link;

/**
 * Says whether a thread that has run out of work should keep looking for more, or sleep. It looks
 * for a set time after its last work, unless that was in vain twice running: on a quiet topic the
 * spin would catch nothing, and keep a core from the threads that the record has yet to wake. Work
 * that a spin would have caught brings the spin back.
 */
public final class SpinWindow {
  private static final int VAIN_SPINS_TOLERATED = 2;

  private final long spinNs;
  private long lastWorkNs;
  private int vainSpins;
  private boolean idle;

  /** Begins with the window closed. */
  public SpinWindow(long spinNs, long nowNs) {
    this.spinNs = spinNs;
    lastWorkNs = nowNs - spinNs;
  }

  public void onWork(long nowNs) {
    if (idle) {
      idle = false;
      vainSpins = nowNs - lastWorkNs < spinNs ? 0 : Math.min(vainSpins + 1, VAIN_SPINS_TOLERATED);
    }
    lastWorkNs = nowNs;
  }

  /** For a thread that has found no work. Returns whether it should look again. */
  public boolean onIdle(long nowNs) {
    idle = true;
    return vainSpins < VAIN_SPINS_TOLERATED && nowNs - lastWorkNs < spinNs;
  }
}
