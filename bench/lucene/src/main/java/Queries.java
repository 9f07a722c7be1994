import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.lucene.index.CodecReader;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.BulkScorer;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.DocIdStream;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.LeafCollector;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.PrefixQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.Scorable;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.FSDirectory;

/** Series and whole records, from an index merged to one segment. */
final class Queries {
    private static final int NEAR_WORDS = 3;
    private static final int WARM_UP_PASSES = 2;

    /** Reading whole blocks is quicker once a query matches one story in this many. */
    private static final int DENSE_ONE_IN = 16;

    private final IndexSearcher searcher;
    private final LeafReaderContext segment;
    private final int buckets;
    private final short[] bucketOf;

    /** Where each run of stories of one bucket ends. */
    private final int[] runEnds;

    Queries(Path path, long start, int buckets, int step) throws IOException {
        var directory = FSDirectory.open(path);
        try (var writer = new IndexWriter(directory, new IndexWriterConfig())) {
            writer.forceMerge(1);
        }
        searcher = new IndexSearcher(DirectoryReader.open(directory));
        searcher.setQueryCache(null);
        segment = searcher.getLeafContexts().getFirst();
        this.buckets = buckets;
        bucketOf = new short[segment.reader().maxDoc()];
        var times = segment.reader().getNumericDocValues("time");
        while (times.nextDoc() != DocIdSetIterator.NO_MORE_DOCS) {
            bucketOf[times.docID()] = (short) ((times.longValue() - start) / step);
        }
        runEnds =
                IntStream.rangeClosed(1, bucketOf.length)
                        .filter(end -> end == bucketOf.length || bucketOf[end] != bucketOf[end - 1])
                        .toArray();
    }

    void run(Path queries, double seconds) throws IOException {
        List<String> lines = Files.readAllLines(queries);
        for (int pass = seconds > 0 ? 0 : WARM_UP_PASSES; pass <= WARM_UP_PASSES; pass++) {
            boolean warm = pass == WARM_UP_PASSES;
            for (String line : lines) {
                String result = measure(line.split("\t"), seconds, warm && seconds > 0 ? 2 : 1);
                if (warm) {
                    System.out.println(result);
                }
            }
        }
    }

    private String measure(String[] cells, double seconds, int leastRuns) throws IOException {
        Query query = build(cells[1], Arrays.copyOfRange(cells, 3, cells.length));
        boolean series = cells[0].equals("series");
        int[] answer = {};
        long best = Long.MAX_VALUE;
        long deadline = System.nanoTime() + (long) (seconds * 1e9);
        for (int runs = 0; runs < leastRuns || System.nanoTime() < deadline; runs++) {
            long started = System.nanoTime();
            answer = series ? series(query) : records(query);
            best = Math.min(best, System.nanoTime() - started);
        }
        return Arrays.stream(answer)
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(" ", best / 1e9 + " ", ""));
    }

    private static Query build(String kind, String[] words) {
        return switch (kind) {
            case "word" -> new TermQuery(new Term("text", words[0]));
            case "and" -> combine(words, Occur.FILTER);
            case "or" -> combine(words, Occur.SHOULD);
            case "prefix" -> new PrefixQuery(new Term("text", words[0]));
            case "phrase", "string" -> new PhraseQuery("text", words);
            // Terms at one position match in either order, up to the slop apart.
            case "near" ->
                    new PhraseQuery.Builder()
                            .add(new Term("text", words[0]), 0)
                            .add(new Term("text", words[1]), 0)
                            .setSlop(NEAR_WORDS + 1)
                            .build();
            default -> throw new IllegalArgumentException("unknown kind of query: " + kind);
        };
    }

    private static Query combine(String[] words, Occur occur) {
        var query = new BooleanQuery.Builder();
        for (String word : words) {
            query.add(new TermQuery(new Term("text", word)), occur);
        }
        return query.build();
    }

    private interface Unscored extends LeafCollector {
        @Override
        default void setScorer(Scorable scorer) {}
    }

    private void search(Query query, Unscored collector) throws IOException {
        var weight = searcher.createWeight(searcher.rewrite(query), ScoreMode.COMPLETE_NO_SCORES, 1);
        BulkScorer scorer = weight.bulkScorer(segment);
        if (scorer != null) {
            scorer.score(collector, null, 0, DocIdSetIterator.NO_MORE_DOCS);
        }
    }

    private int[] series(Query query) throws IOException {
        int[] hits = new int[buckets];
        search(
                query,
                new Unscored() {
                    private int run;

                    @Override
                    public void collect(int story) {
                        hits[bucketOf[story]]++;
                    }

                    /** Dense matches come as bitmaps, which are counted a bucket at a time. */
                    @Override
                    public void collect(DocIdStream stories) throws IOException {
                        for (; run < runEnds.length; run++) {
                            hits[bucketOf[runEnds[run] - 1]] += stories.count(runEnds[run]);
                            if (!stories.mayHaveRemaining()) {
                                return;
                            }
                        }
                    }
                });
        return hits;
    }

    /** The number of records and of their bytes. */
    private int[] records(Query query) throws IOException {
        var found = IntStream.builder();
        search(query, found::add);
        int[] stories = found.build().toArray();
        var reader = (CodecReader) segment.reader();
        boolean dense = stories.length > bucketOf.length / DENSE_ONE_IN;
        var store = dense ? reader.getFieldsReader().getMergeInstance() : reader.storedFields();
        int bytes = 0;
        for (int story : stories) {
            bytes += store.document(story).getBinaryValue("record").length;
        }
        return new int[] {stories.length, bytes};
    }
}
