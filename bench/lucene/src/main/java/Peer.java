import java.nio.file.Path;

/** Lucene as a benchmark engine. bench/engines.py describes the arguments and the output. */
public final class Peer {
    public static void main(String[] arguments) throws Exception {
        Path directory = Path.of(arguments[1]);
        Path input = Path.of(arguments[2]);
        if (arguments[0].equals("ingest")) {
            Ingest.run(directory, input, Integer.parseInt(arguments[3]));
        } else {
            long start = Long.parseLong(arguments[3]);
            int buckets = Integer.parseInt(arguments[4]);
            new Queries(directory, start, buckets, Integer.parseInt(arguments[5]))
                    .run(input, Double.parseDouble(arguments[6]));
        }
    }
}
