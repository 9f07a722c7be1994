import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.FieldType;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.document.StoredField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.NoMergePolicy;
import org.apache.lucene.store.FSDirectory;
import org.apache.lucene.util.BytesRef;

/** JSON Lines to a committed index. */
final class Ingest {
    private static final int MEGABYTES_A_THREAD = 512;
    private static final int READ_BYTES = 1 << 20;
    private static final long WARM_UP_BYTES = 12 << 20;
    private static final int WARM_UP_PASSES = 4;
    private static final JsonFactory JSON = new JsonFactory();
    private static final FieldType TEXT = new FieldType(TextField.TYPE_NOT_STORED);

    static {
        TEXT.setOmitNorms(true);
    }

    private final InputStream input;
    private long wanted;
    private byte[] partLine = new byte[0];

    private Ingest(InputStream input, long wanted) {
        this.input = input;
        this.wanted = wanted;
    }

    static void run(Path directory, Path corpus, int threads) throws Exception {
        for (int pass = 0; pass < WARM_UP_PASSES; pass++) {
            index(directory, corpus, threads, WARM_UP_BYTES);
        }
        long started = System.nanoTime();
        index(directory, corpus, threads, Long.MAX_VALUE);
        System.out.println((System.nanoTime() - started) / 1e9);
    }

    private static void index(Path path, Path corpus, int threads, long bytes) throws Exception {
        var config =
                new IndexWriterConfig(new Words())
                        .setOpenMode(IndexWriterConfig.OpenMode.CREATE)
                        .setRAMBufferSizeMB(threads * MEGABYTES_A_THREAD)
                        .setMergePolicy(NoMergePolicy.INSTANCE)
                        .setUseCompoundFile(false);
        try (var input = Files.newInputStream(corpus);
                var writer = new IndexWriter(FSDirectory.open(path), config);
                var pool = Executors.newFixedThreadPool(threads)) {
            var ingest = new Ingest(input, bytes);
            Callable<Boolean> worker = () -> ingest.work(writer);
            for (var result : pool.invokeAll(Collections.nCopies(threads, worker))) {
                result.get();
            }
            writer.commit();
        }
    }

    /** Whole lines, perhaps none; null at the end. */
    private synchronized BytesRef nextLines() throws IOException {
        byte[] bytes = Arrays.copyOf(partLine, partLine.length + READ_BYTES);
        int read = wanted > 0 ? input.readNBytes(bytes, partLine.length, READ_BYTES) : 0;
        wanted -= read;
        int length = partLine.length + read;
        int end = length;
        while (end > 0 && bytes[end - 1] != '\n') {
            end--;
        }
        partLine = Arrays.copyOfRange(bytes, end, length);
        return read == 0 ? null : new BytesRef(bytes, 0, end);
    }

    private boolean work(IndexWriter writer) throws IOException {
        var story = new Story();
        for (BytesRef lines = nextLines(); lines != null; lines = nextLines()) {
            try (JsonParser parser = JSON.createParser(lines.bytes, 0, lines.length)) {
                while (parser.nextToken() != null) {
                    writer.addDocument(story.read(parser, lines.bytes));
                }
            }
        }
        // Each thread writes a segment, so that the commit need not write them in turn.
        return writer.flushNextBuffer();
    }

    /** One thread's fields, used again for each story. */
    private static final class Story {
        private final Field time = new NumericDocValuesField("time", 0);
        private final Field source = new StringField("source", "", Field.Store.NO);
        private final Field industry = new StringField("industry", "", Field.Store.NO);
        private final Field title = new Field("text", "", TEXT);
        private final Field body = new Field("text", "", TEXT);
        private final Field record = new StoredField("record", new BytesRef());
        private final List<Field> fields = List.of(time, source, industry, title, body, record);

        List<Field> read(JsonParser parser, byte[] bytes) throws IOException {
            int begin = (int) parser.currentTokenLocation().getByteOffset();
            for (String name; (name = parser.nextFieldName()) != null; ) {
                parser.nextToken();
                switch (name) {
                    case "createTime" -> time.setLongValue(epochSeconds(parser.getText()));
                    case "mediaSource" -> source.setStringValue(parser.getText());
                    case "industryName" -> industry.setStringValue(parser.getText());
                    case "title" -> title.setStringValue(parser.getText());
                    case "contentTxt_disp" -> body.setStringValue(parser.getText());
                    default -> parser.skipChildren();
                }
            }
            int end = (int) parser.currentLocation().getByteOffset();
            record.setBytesValue(new BytesRef(bytes, begin, end - begin));
            return fields;
        }

        /** Reads `2023-10-01 09:10:53`. */
        private static long epochSeconds(String time) {
            return LocalDateTime.of(
                            Integer.parseInt(time, 0, 4, 10),
                            pair(time, 5),
                            pair(time, 8),
                            pair(time, 11),
                            pair(time, 14),
                            pair(time, 17))
                    .toEpochSecond(ZoneOffset.UTC);
        }

        private static int pair(String time, int at) {
            return Integer.parseInt(time, at, at + 2, 10);
        }
    }
}
