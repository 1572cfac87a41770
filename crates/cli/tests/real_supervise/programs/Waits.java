import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;

/** Waits in the way that its argument names. */
public class Waits {
    static void serve() throws Exception {
        HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0).start();
    }

    static void pause(long milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException ignored) {
        }
    }

    static void nap() {
        pause(18_000);
        System.exit(0);
    }

    /** Does `work` while another thread is blocked on a monitor that this one holds. */
    static synchronized void contend(Runnable work) {
        new Thread(() -> {
            synchronized (Waits.class) {}
        }).start();
        work.run();
    }

    public static void main(String[] words) throws Exception {
        switch (words[0]) {
            case "server" -> serve();
            case "prompt" -> System.in.read();
            case "deadlock" -> Thread.currentThread().join();
            case "monitor" -> contend(() -> new java.util.concurrent.Semaphore(0).acquireUninterruptibly());
            case "contended" -> contend(() -> {
                for (int second = 0; second < 18; second++) pause(1000);
            });
            case "worker" -> new Thread(Waits::nap).start();
            default -> {
                serve();
                nap();
            }
        }
    }
}
