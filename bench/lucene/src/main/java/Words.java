import java.io.IOException;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.Tokenizer;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;

/** Lower-cased runs of letters and digits, and each ideograph alone, in one pass. */
final class Words extends Analyzer {
    /** Keeps a phrase within the title or the body. */
    private static final int FIELD_GAP = 8;

    private static final int LONGEST_WORD = 255;
    private static final int READ_CHARACTERS = 4096;

    /** Each letter and digit in lower case; 0 for any other character. */
    private static final char[] FOLDED = new char[Character.MAX_VALUE + 1];

    static {
        for (int code = 0; code < FOLDED.length; code++) {
            int type = Character.getType(code);
            if (Character.isLetterOrDigit(code)
                    || type == Character.LETTER_NUMBER
                    || type == Character.OTHER_NUMBER) {
                FOLDED[code] = Character.toLowerCase((char) code);
            }
        }
    }

    @Override
    protected TokenStreamComponents createComponents(String field) {
        return new TokenStreamComponents(new Splitter());
    }

    @Override
    public int getPositionIncrementGap(String field) {
        return FIELD_GAP;
    }

    private static final class Splitter extends Tokenizer {
        private final CharTermAttribute term = addAttribute(CharTermAttribute.class);
        private final char[] text = new char[READ_CHARACTERS];
        private int next;
        private int end;

        private boolean hasMore() throws IOException {
            if (next >= end) {
                next = 0;
                end = input.read(text);
            }
            return end > 0;
        }

        @Override
        public boolean incrementToken() throws IOException {
            clearAttributes();
            char[] word = term.resizeBuffer(LONGEST_WORD);
            int length = 0;
            while (length < LONGEST_WORD && hasMore()) {
                char folded = FOLDED[text[next]];
                boolean ideograph = folded >= '\u3400' && folded <= '\u9fff';
                if (length > 0 && (folded == 0 || ideograph)) {
                    break;
                }
                next++;
                if (folded != 0) {
                    word[length++] = folded;
                }
                if (ideograph) {
                    break;
                }
            }
            term.setLength(length);
            return length > 0;
        }

        @Override
        public void reset() throws IOException {
            super.reset();
            next = end = 0;
        }
    }
}
