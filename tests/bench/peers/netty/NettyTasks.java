// tasks.c for Netty's event loop. The JIT is warmed up first, and that is not counted.
//
// usage: java -cp '/usr/share/java/*' NettyTasks.java TASKS BURST
import com.sun.management.OperatingSystemMXBean;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import java.lang.management.ManagementFactory;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

public final class NettyTasks {
    private static final class Count implements Runnable {
        final Semaphore burstDone = new Semaphore(0);
        final long burst;
        long done;

        Count(long burst) {
            this.burst = burst;
        }

        @Override
        public void run() {
            if (++done % burst == 0) {
                burstDone.release();
            }
        }
    }

    private static double run(EventLoop loop, long total, long burst) throws InterruptedException {
        var system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        Count task = new Count(burst);
        long start = system.getProcessCpuTime();
        for (long i = 0; i < total / burst; i++) {
            for (long left = burst; left > 0; left--) {
                loop.execute(task);
            }
            task.burstDone.acquire();
        }
        return task.done / ((system.getProcessCpuTime() - start) / 1e9);
    }

    public static void main(String[] args) throws InterruptedException {
        long total = Long.parseLong(args[0]);
        long burst = Long.parseLong(args[1]);
        EventLoopGroup group = new NioEventLoopGroup(1);
        run(group.next(), total, burst);
        System.out.printf("%.0f%n", run(group.next(), total, burst));
        group.shutdownGracefully(0, 15, TimeUnit.SECONDS).sync();
    }
}
