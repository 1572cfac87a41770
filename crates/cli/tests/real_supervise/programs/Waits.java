import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;

/** Waits in the way that its argument names. */
public class Waits {
    static void serve() throws Exception {
        HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0).start();
    }

    static void nap() {
        try {
            Thread.sleep(18_000);
        } catch (InterruptedException ignored) {
        }
        System.exit(0);
    }

    public static void main(String[] words) throws Exception {
        switch (words[0]) {
            case "server" -> serve();
            case "prompt" -> System.in.read();
            case "deadlock" -> Thread.currentThread().join();
            case "worker" -> new Thread(Waits::nap).start();
            default -> {
                serve();
                nap();
            }
        }
    }
}
