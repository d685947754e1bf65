import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** Runs long enough to be compiled, in several threads, and has the faults that the JVM turns into exceptions. */
public class Compiling {
  static int descend(int depth) {
    return descend(depth + 1) + 1;
  }

  public static void main(String[] arguments) {
    var counts = new ConcurrentHashMap<Integer, Integer>();
    IntStream.range(0, 200_000).parallel().forEach(number -> counts.merge(number % 5000, 1, Integer::sum));
    int caught = 0;
    for (int round = 0; round < 100_000; ++round) {
      try {
        (round % 10_000 == 9_999 ? null : arguments).getClass();
      } catch (NullPointerException expected) {
        ++caught;
      }
    }
    try {
      descend(0);
    } catch (StackOverflowError expected) {
      System.gc();
      System.out.println(counts.size() + " " + counts.get(1) + " " + caught);
    }
  }
}
