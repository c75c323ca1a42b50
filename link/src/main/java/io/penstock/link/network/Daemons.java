package io.penstock.link.network;

/** Makes the client's threads, none of which keeps an application from exiting. */
public final class Daemons {
  private Daemons() {}

  public static Thread unstarted(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    return thread;
  }

  public static void start(String name, Runnable task) {
    unstarted(name, task).start();
  }
}
